#include "sharding/local_shards.h"

#include "base/alloc.h"
#include "device/cpu/cpu.h"
#include "fabric/job/job.h"
#include "sharding/wrong_sums.h"
#include "thread/topology.h"

#include <stdlib.h>

/* An all-reduce may take this long beyond its transfer, before it counts as hung. */
#define SLOWEST_LATENCY_SECONDS 0.01

static void shard_place(local_shards *self, int index, trial *measured) {
    const placement *placed = self->placed;
    shard *each = &self->shards[index];
    each->slot = (rank_slot){.statuses = self->statuses, .rank = job_rank() + index};
    each->config = &self->config;
    each->device = placed->devices.items[(size_t)index % placed->devices.count];
    each->lent_stream = index == 0 ? measured->stream : NULL;
    each->notes = result_create(BENCHMARK_SHARD, each->device->id, NULL);
    if (each->device->kind == DEVICE_CPU) {
        int share = topology_cores() / placed->core_sharers;
        each->crowded = self->config.threads > share ||
                        self->config.threads * placed->core_sharers > each->device->units;
        each->cores = each->crowded || placed->core_sharers == 1 ? 0 : share;
        each->first_core = (placed->core_slot + index) * share;
    }
    self->slots[index] = &each->slot;
    rank_status_register(self->statuses, each->slot.rank, each->device->id);
}

static status local_shards_start(local_shards *self, trial *measured) {
    const bench_case *spec = measured->spec;
    const placement *placed = self->placed;
    int count = job_rank_status() ? 1 : placed->shards;
    self->config = (shard_config){
        .spec = spec,
        .whole = gemm_problem_of(spec),
        .shards = placed->shards,
        .own_shards = count,
        .host_shards = placed->host_shards,
        .threads = (int)props_int(spec->params, KEY_THREADS, placed->threads),
        .panels = (int)props_int(spec->params, KEY_PANELS, 1),
    };
    self->config.init = self->config.whole.init;
    if (self->config.whole.k < (size_t)placed->shards)
        return fail(STATUS_UNSUPPORTED, "K = %zu cannot be cut into %d shards",
                    self->config.whole.k, placed->shards);
    self->shards = xcalloc((size_t)count, sizeof *self->shards);
    self->slots = xcalloc((size_t)count, sizeof *self->slots);
    for (int i = 0; i < count; i++)
        shard_place(self, i, measured);
    return rank_threads_create(self->slots, count, collective_pass_on_logs, &self->threads);
}

static void notes_adopt(const result *notes, result *into) {
    xreplace(&into->engine, notes->engine);
    xreplace(&into->library, notes->library);
    result_adopt_notes(into, notes);
}

static double slowest_sum_seconds(const local_shards *self) {
    return shard_message_bytes(&self->config) / SLOWEST_BYTES_PER_SECOND +
           SLOWEST_LATENCY_SECONDS * self->config.panels;
}

double local_shards_slowest_seconds(const local_shards *self) {
    return self->shards[0].slot.allowance + slowest_sum_seconds(self);
}

static status local_shards_connect(local_shards *self, result *into) {
    shard_config *config = &self->config;
    const char *type = dtype_name(config->whole.out_type);
    communicator form = {
        .ops = collective_for(self->shards[0].device),
        .statuses = self->statuses,
        .size = config->shards,
        .overlapped = config->panels > 1,
    };
    props_set_text(into->details, "collective", form.ops->name);
    props_set_text(into->details, "reduction_type", type);
    props_set_text(into->details, KEY_MPI_VERSION, job_library());
    status outcome = form.ops->create(&form, into, &config->communicator);
    if (outcome != STATUS_OK)
        return outcome;
    result_label(into, "%s %s in %s", config->communicator->library,
                 form.ops == &threads_collective ? "sum" : "sums", type);
    outcome = local_shards_do(self, shard_open, into);
    if (outcome != STATUS_OK)
        return outcome;
    notes_adopt(self->shards[0].notes, into);
    props_set_int(into->details, KEY_PANELS, (int64_t)self->shards[0].panels.count);
    rank_status_allow(self->statuses,
                      slowest_sum_seconds(self) + CONNECT_SECONDS_PER_RANK * config->shards);
    return rank_threads_run_together(self->threads, shard_connect);
}

status local_shards_open(trial *measured, local_shards **opened) {
    local_shards *self = *opened = xcalloc(1, sizeof *self);
    self->placed = measured->spec->context;
    self->statuses =
        job_rank_status() ? job_rank_status() : rank_status_create(self->placed->shards, true);
    status outcome = job_agree(local_shards_start(self, measured));
    if (outcome == STATUS_OK)
        outcome = local_shards_do(self, shard_check, measured->result);
    if (outcome == STATUS_OK)
        outcome = local_shards_connect(self, measured->result);
    /* NCCL opens its connections on first use. */
    if (outcome == STATUS_OK && measured->device->kind != DEVICE_CPU)
        outcome = local_shards_iterate(self, 1);
    return outcome;
}

static status faults_of(local_shards *self, rank_task *task, json_t **faults) {
    return faults_of_task(self->threads, self->slots, self->config.own_shards, task, faults);
}

status local_shards_do(local_shards *self, rank_task *task, result *into) {
    json_t *faults = NULL;
    status outcome = faults_of(self, task, &faults);
    if (outcome == STATUS_OK)
        outcome = faults_conclude(faults, self->config.shards, into);
    json_decref(faults);
    return outcome;
}

status local_shards_iterate(local_shards *self, int64_t iterations) {
    /* After an alarm, a thread that was left behind may still be reading the config. */
    status outcome = rank_status_check(self->statuses);
    if (outcome != STATUS_OK)
        return outcome;
    self->config.iterations = iterations;
    return rank_threads_run_together(self->threads, shard_iterate);
}

/* The roundings of a sum can hide a small error in one of its terms, so the partial products are
 * checked even when the sums pass. */
static status verify_outputs(local_shards *self, result *into) {
    json_t *of_sums = NULL, *of_partials = NULL;
    status outcome = faults_of(self, shard_verify_sum, &of_sums);
    if (outcome == STATUS_OK)
        outcome = faults_of(self, shard_verify_partial, &of_partials);
    /* A wrong sum stands, even if the search for its cause is cut short. */
    if (outcome != STATUS_OK && json_array_size(of_sums))
        outcome = faults_conclude_unexplained(of_sums, into);
    else if (outcome == STATUS_OK)
        outcome = faults_conclude_checks(of_sums, of_partials, self->config.shards, into);
    json_decref(of_partials);
    json_decref(of_sums);
    return outcome;
}

status local_shards_verify(local_shards *self, result *into) {
    status outcome = verify_outputs(self, into);
    if (outcome != STATUS_OK)
        return outcome;
    self->config.init = INIT_EXACT;
    outcome = local_shards_do(self, shard_refill, into);
    if (outcome == STATUS_OK)
        outcome = local_shards_iterate(self, 1);
    return outcome == STATUS_OK ? verify_outputs(self, into) : outcome;
}

/* A new list of the algorithms that the job's ranks have just dropped. */
static status gather_dropped(const local_shards *self, json_t **dropped) {
    json_t *own = json_array();
    for (int i = 0; i < self->config.own_shards; i++) {
        json_t *wrong = json_object_get(self->shards[i].notes->details, KEY_WRONG_ALGORITHM);
        if (wrong)
            list_add(own, json_incref(wrong));
    }
    return job_concatenate(own, dropped);
}

bool local_shards_drops_algorithm(local_shards *self, result *into) {
    json_t *faults = NULL, *dropped = NULL;
    bool is_librarys_fault = faults_of(self, shard_drop_algorithm, &faults) == STATUS_OK &&
                             json_array_size(faults) == 0 &&
                             gather_dropped(self, &dropped) == STATUS_OK &&
                             json_array_size(dropped) > 0;
    if (is_librarys_fault) {
        (void)json_object_del(into->details, KEY_BLAMED);
        (void)json_object_del(into->details, KEY_CULPRIT);
        props_set(into->details, KEY_WRONG_ALGORITHM, json_incref(json_array_get(dropped, 0)));
    }
    json_decref(dropped);
    json_decref(faults);
    return is_librarys_fault;
}

static void local_shards_free(local_shards *self) {
    for (int i = 0; self->shards && i < self->config.own_shards; i++) {
        samples_clear(&self->shards[i].communication);
        samples_clear(&self->shards[i].wait);
        samples_clear(&self->shards[i].compute);
        result_destroy(self->shards[i].notes);
    }
    free(self->config.communicator);
    free(self->slots);
    free(self->shards);
    if (self->statuses != job_rank_status())
        rank_status_destroy(self->statuses);
    free(self);
}

status local_shards_close(local_shards *self, trial *measured) {
    status_keeper first = {0};
    if (self->threads) {
        status_keep(&first, rank_threads_clean_up(self->threads, shard_disconnect));
        if (rank_threads_are_intact(self->threads))
            status_keep(&first, rank_threads_clean_up(self->threads, shard_close));
        for (int i = 0; i < self->config.own_shards; i++)
            rank_threads_mark_if_hung(self->threads, i, self->shards[i].device);
    }
    if (rank_threads_destroy(self->threads))
        local_shards_free(self);
    else
        measured->stream = NULL;
    return status_kept(&first); // NOLINT(clang-analyzer-unix.Malloc): see the header
}
