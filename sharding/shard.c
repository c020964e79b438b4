#include "sharding/shard.h"

#include "gemm/verify/second_opinion.h"
#include "gemm/verify/verify.h"
#include "judge/node/algorithm.h"
#include "sharding/split.h"
#include "thread/topology.h"

#define STEP_MULTIPLYING "multiplying"

double shard_message_bytes(const shard_config *config) {
    const gemm_problem *whole = &config->whole;
    return (double)whole->m * (double)whole->n * (double)dtype_size(whole->out_type);
}

static status stream_wait(const shard *self) {
    return self->device->ops->wait(self->product.stream);
}

/* The work can go on unbound, so a refusal to bind is ignored. */
static void bind_near_work(const shard *self) {
    if (self->cores > 0)
        topology_bind_cores(self->first_core, self->cores);
    else if (*self->device->pci)
        topology_bind_node(topology_pci_node(self->device->pci));
}

status shard_check(rank_slot *slot) {
    shard *self = (shard *)slot;
    const shard_config *config = self->config;
    device *target = self->device;
    rank_slot_work(slot, "opening its device");
    self->product = (workload){
        .spec = config->spec,
        .problem = split_slice(&config->whole, target->kind, slot->rank, config->shards),
        .stream = self->lent_stream,
        .threads = config->threads,
        .one_by_one = true,
    };
    if (target->fault)
        return fail(STATUS_FAILED, "not started: %s", target->fault);
    status outcome = target->ops->attach(target);
    if (outcome == STATUS_OK && !self->lent_stream)
        outcome = target->ops->open_stream(target, &self->product.stream);
    /* The thread is bound only after this check, which may load the BLAS. A BLAS starts its threads
     * as it loads, and they would inherit the narrow binding. */
    double bytes = 0;
    if (outcome == STATUS_OK)
        outcome = workload_check(&self->product, &bytes);
    if (outcome != STATUS_OK)
        return outcome;
    bind_near_work(self);
    return device_check_room(target,
                             bytes * (target->kind == DEVICE_CPU ? config->host_shards : 1));
}

status shard_open(rank_slot *slot) {
    shard *self = (shard *)slot;
    const shard_config *config = self->config;
    workload *product = &self->product;
    /* A BLAS has one thread pool for the whole process, so its shards would have to take turns.
     * Each shard therefore has its own threads, and each of them calls the library for a part of
     * the rows. */
    self->parts = product->engine == &blas_engine && config->own_shards > 1 ? config->threads : 1;
    product->threads = config->threads / self->parts;
    slot->allowance = workload_slowest_seconds(product);
    rank_slot_work(slot, "making its slices");
    status outcome = workload_open(product, self->notes);
    if (outcome == STATUS_OK)
        outcome = panels_open(&self->panels, product, config->panels, self->parts, self->notes);
    product->threads = config->threads;
    if (outcome == STATUS_OK)
        outcome = stream_wait(self);
    if (outcome != STATUS_OK)
        return outcome;
    endpoint form = {config->communicator, slot, product->stream, STEP_MULTIPLYING};
    return config->communicator->ops->open(&form, &self->endpoint);
}

status shard_connect(rank_slot *slot) {
    endpoint *own = ((shard *)slot)->endpoint;
    return own->shared->ops->connect(own);
}

static status iterate_once(shard *self) {
    const collective_ops *ops = self->endpoint->shared->ops;
    status outcome = ops->begin(self->endpoint);
    for (size_t index = 0; index < self->panels.count && outcome == STATUS_OK; index++) {
        rank_slot_work(&self->slot, STEP_MULTIPLYING);
        outcome = panels_multiply(&self->panels, index);
        if (outcome == STATUS_OK)
            outcome = ops->all_reduce(self->endpoint, panels_output(&self->panels, index));
    }
    return outcome == STATUS_OK ? ops->end(self->endpoint) : outcome;
}

status shard_iterate(rank_slot *slot) {
    shard *self = (shard *)slot;
    status outcome = STATUS_OK;
    rank_slot_work(slot, STEP_MULTIPLYING);
    for (int64_t i = 0; i < self->config->iterations && outcome == STATUS_OK; i++)
        outcome = iterate_once(self);
    return outcome == STATUS_OK ? self->endpoint->shared->ops->wait(self->endpoint, &self->newest)
                                : outcome;
}

status shard_poison(rank_slot *slot) {
    shard *self = (shard *)slot;
    rank_slot_work(slot, "poisoning its C");
    status outcome = workload_poison(&self->product, self->product.operands.c);
    return outcome == STATUS_OK ? stream_wait(self) : outcome;
}

status shard_refill(rank_slot *slot) {
    shard *self = (shard *)slot;
    rank_slot_work(slot, "making its slices");
    status outcome = workload_fill(&self->product, self->config->init);
    return outcome == STATUS_OK ? shard_poison(slot) : outcome;
}

static status verify_as(const shard *self, const gemm_problem *problem, int partials) {
    verify_request request = {
        .problem = *problem,
        .accumulator = self->panels.accumulator,
        .partials = partials,
        .stream = self->product.stream,
        .c = self->product.operands.c,
        .threads = self->config->threads,
    };
    request.problem.init = self->config->init;
    return verify_product(&request);
}

status shard_verify_sum(rank_slot *slot) {
    shard *self = (shard *)slot;
    rank_slot_work(slot, "verifying the sum");
    return verify_as(self, &self->config->whole, self->config->shards);
}

status shard_verify_partial(rank_slot *slot) {
    shard *self = (shard *)slot;
    status outcome = shard_poison(slot);
    rank_slot_work(slot, "verifying its partial product");
    for (size_t index = 0; index < self->panels.count && outcome == STATUS_OK; index++)
        outcome = panels_multiply(&self->panels, index);
    return outcome == STATUS_OK ? verify_as(self, &self->product.problem, 1) : outcome;
}

/* This works only for a product in one panel, which still has the workload's own plan. A rank that
 * had already left an algorithm out may be correct for that reason alone, so its being correct is
 * no evidence that the other ranks are faulty. */
status shard_drop_algorithm(rank_slot *slot) {
    shard *self = (shard *)slot;
    workload *product = &self->product;
    bool is_cleared = false;
    rank_slot_work(slot, "trying another algorithm");
    if (product->engine->swap_algorithm && self->panels.count == 1) {
        product->plan = self->panels.last.plans[0];
        is_cleared =
            (algorithm_was_left_out(self->notes) && workload_prove(product) == STATUS_OK) ||
            second_opinion_drops_algorithm(product, self->notes);
        product->plan = NULL;
    }
    return is_cleared ? STATUS_OK : fail(STATUS_FAILED, "its algorithm is not at fault");
}

status shard_disconnect(rank_slot *slot) {
    shard *self = (shard *)slot;
    endpoint *own = self->endpoint;
    self->endpoint = NULL;
    rank_slot_wait(slot, "disconnecting");
    return own ? own->shared->ops->close(own) : STATUS_OK;
}

status shard_close(rank_slot *slot) {
    shard *self = (shard *)slot;
    status_keeper first = {0};
    rank_slot_work(slot, "cleaning up");
    status_keep(&first, panels_close(&self->panels));
    status_keep(&first, workload_close(&self->product));
    if (!self->lent_stream)
        status_keep(&first, self->device->ops->close_stream(self->product.stream));
    return status_kept(&first);
}
