#include "fabric/traffic/participant.h"

#include "base/sizes.h"
#include "base/units.h"
#include "thread/topology.h"

#include <math.h>
#include <stdio.h>

/* How the buffers of a round are laid out. On the CPU they fill one huge page, and so stay in the
 * caches, as the one buffer of a plain loop would. On a GPU, a round has too few operations to fill
 * the queue of launches, which would block the thread that must notice a hang.
 *
 * The CPU's buffers start half a page in. MPI's scratch buffers start just after the start of a
 * page, and on an AMD EPYC a copy to 16 bytes further into a page was measured to take three times
 * as long as others. */
static const struct {
    size_t alignment, most_bytes, most_repeats, offset;
} layouts[] = {
    [DEVICE_CPU] = {16, 2 << 20, 4096, 2048},
    [DEVICE_GPU] = {256, 256 << 20, 256, 0},
};
/* Repeats never take more than this share of a device's free memory, for inputs and again for
 * outputs. */
enum { MEMORY_PARTS = 64 };
enum { TALLY_BYTES = 256 };
/* Writing or checking data more slowly than this counts as hung. */
#define SLOWEST_PAYLOAD_BYTES_PER_SECOND 5e7

/* Returns the elements from one operation's input or output to the next's. */
static size_t stride_of(const participant *self, size_t count, bool has_blocks) {
    size_t blocks = has_blocks ? (size_t)self->config->communicator->size : 1;
    return size_round_up(count * blocks, layouts[self->device->kind].alignment / sizeof(float));
}

static float *start_of(const participant *self, char *allocated) {
    return allocated ? (float *)(allocated + layouts[self->device->kind].offset) : NULL;
}

static collective_batch batch_of(const participant *self, size_t repeats) {
    const traffic_config *config = self->config;
    const operation_facts *facts = operation_facts_of(config->op);
    return (collective_batch){
        .op = config->op,
        .count = config->count,
        .repeats = repeats,
        .from = start_of(self, self->inputs),
        .to = start_of(self, self->outputs),
        .from_stride = stride_of(self, config->count, facts->sends_blocks),
        .to_stride = stride_of(self, config->count, facts->receives_blocks),
        .send_to = self->send_to,
        .receive_from = self->receive_from,
    };
}

/* The same operation on one element a block, which no rank can finish before its peers arrive. */
static collective_batch meeting_of(const participant *self) {
    collective_batch batch = batch_of(self, 1);
    float *memory = (float *)((char *)self->scratch + TALLY_BYTES);
    batch.count = 1;
    batch.from = memory;
    batch.to = memory + stride_of(self, 1, true);
    return batch;
}

static payload payload_of(const participant *self) {
    const traffic_config *config = self->config;
    return (payload){batch_of(self, config->repeats),
                     communicator_rank(config->communicator, self->slot.rank),
                     config->communicator->size, config->key};
}

static bool sits_out(const participant *self) {
    return self->config->op == OP_SEND_RECEIVE && self->receive_from == NOBODY;
}

size_t participant_most_repeats(const participant *self) {
    collective_batch batch = batch_of(self, 1);
    size_t room = size_min(layouts[self->device->kind].most_bytes, self->free_bytes / MEMORY_PARTS);
    size_t fitting = room / sizeof(float) / size_max(batch.from_stride, batch.to_stride);
    return size_max(1, size_min(fitting, layouts[self->device->kind].most_repeats));
}

/* The work can go on unbound, so a refusal to bind is ignored. */
static void bind_near_work(const participant *self) {
    int sharers = self->config->placed->core_sharers, share = topology_cores() / sharers;
    if (*self->device->pci)
        topology_bind_node(topology_pci_node(self->device->pci));
    else if (sharers > 1 && share > 0)
        topology_bind_cores(self->core_slot * share, share);
}

status participant_open(rank_slot *slot) {
    participant *self = (participant *)slot;
    device *target = self->device;
    size_t scratch_bytes = TALLY_BYTES + 2 * stride_of(self, 1, true) * sizeof(float);
    rank_slot_work(slot, "opening its device");
    if (target->fault)
        return fail(STATUS_FAILED, "not started: %s", target->fault);
    bind_near_work(self);
    status outcome = target->ops->attach(target);
    if (outcome == STATUS_OK)
        outcome = target->ops->open_stream(target, &self->stream);
    if (outcome == STATUS_OK)
        outcome = target->ops->allocate(target, scratch_bytes, &self->scratch);
    if (outcome == STATUS_OK)
        outcome = target->ops->fill(self->stream, self->scratch, 0, scratch_bytes);
    if (outcome == STATUS_OK)
        outcome = target->ops->wait(self->stream);
    if (outcome != STATUS_OK)
        return outcome;
    endpoint form = {self->config->communicator, slot, self->stream, "starting its operations"};
    return form.shared->ops->open(&form, &self->endpoint);
}

status participant_connect(rank_slot *slot) {
    endpoint *own = ((participant *)slot)->endpoint;
    return own->shared->ops->connect(own);
}

static status participant_release(rank_slot *slot) {
    participant *self = (participant *)slot;
    status_keeper first = {0};
    rank_slot_work(slot, "freeing its buffers");
    status_keep(&first, self->device->ops->release(self->device, self->outputs));
    status_keep(&first, self->device->ops->release(self->device, self->inputs));
    self->inputs = self->outputs = NULL;
    return status_kept(&first);
}

status participant_make_room(rank_slot *slot) {
    participant *self = (participant *)slot;
    status outcome = participant_release(slot);
    return outcome == STATUS_OK ? self->device->ops->free_memory(self->device, &self->free_bytes)
                                : outcome;
}

status participant_check_room(rank_slot *slot) {
    participant *self = (participant *)slot;
    const traffic_config *config = self->config;
    collective_batch batch = batch_of(self, config->most_repeats);
    double input = (double)batch.from_stride * sizeof(float);
    double bytes = (input + (double)batch.to_stride * sizeof(float)) * (double)batch.repeats;
    const operation_facts *facts = operation_facts_of(config->op);
    const collective_ops *ops = config->communicator->ops;
    size_t larger = size_max(batch.from_stride, batch.to_stride) * sizeof(float);
    if ((facts->sends_blocks || facts->receives_blocks) && ops->most_block_bytes &&
        larger > ops->most_block_bytes)
        return fail(STATUS_UNSUPPORTED,
                    "%s cannot count the elements of so large an operation; it takes "
                    "less than %s",
                    config->communicator->library,
                    format_bytes((double)ops->most_block_bytes).text);
    if (facts->sums)
        bytes += ops->copies_of_input * input;
    slot->allowance = bytes / SLOWEST_PAYLOAD_BYTES_PER_SECOND;
    rank_slot_work(slot, "asking for its free memory");
    int sharers = self->device->kind == DEVICE_CPU ? config->placed->host_shards : 1;
    return device_check_room(self->device, bytes * sharers);
}

status participant_allocate(rank_slot *slot) {
    participant *self = (participant *)slot;
    device *target = self->device;
    collective_batch batch = batch_of(self, self->config->most_repeats);
    size_t unit = batch.repeats * sizeof(float), offset = layouts[target->kind].offset;
    rank_slot_work(slot, "allocating its buffers");
    status outcome =
        target->ops->allocate(target, offset + batch.from_stride * unit, &self->inputs);
    return outcome == STATUS_OK
               ? target->ops->allocate(target, offset + batch.to_stride * unit, &self->outputs)
               : outcome;
}

status participant_write(rank_slot *slot) {
    participant *self = (participant *)slot;
    payload data = payload_of(self);
    rank_slot_work(slot, "writing its data");
    return sits_out(self) ? STATUS_OK : payload_write(self->stream, &data);
}

status participant_run(rank_slot *slot) {
    participant *self = (participant *)slot;
    const communicator *shared = self->config->communicator;
    payload data = payload_of(self);
    collective_batch meeting = meeting_of(self);
    traffic_report *report = &self->report;
    double seconds = NAN;
    status outcome = shared->ops->time(self->endpoint, &meeting, &data.batch, &seconds);
    if (outcome != STATUS_OK || sits_out(self))
        return outcome;
    report->seconds = seconds;
    rank_slot_work(slot, "verifying its data");
    outcome = payload_check(self->stream, &data, self->scratch, &report->sender);
    if (outcome != STATUS_WRONG)
        return outcome;
    report->is_wrong = true;
    if (report->sender >= 0 && shared->members)
        report->sender = shared->members[report->sender];
    snprintf(report->fault, sizeof report->fault, "%s", error_text());
    return STATUS_OK;
}

status participant_disconnect(rank_slot *slot) {
    participant *self = (participant *)slot;
    endpoint *own = self->endpoint;
    self->endpoint = NULL;
    rank_slot_wait(slot, "disconnecting");
    return own ? own->shared->ops->close(own) : STATUS_OK;
}

status participant_close(rank_slot *slot) {
    participant *self = (participant *)slot;
    status_keeper first = {0};
    status_keep(&first, participant_release(slot));
    status_keep(&first, self->device->ops->release(self->device, self->scratch));
    status_keep(&first, self->device->ops->close_stream(self->stream));
    return status_kept(&first);
}
