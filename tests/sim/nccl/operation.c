#include "nccl/operation.h"

#include "core/memory.h"
#include "nccl/sum.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t element_bytes(const collective *self) {
    dtype type;
    size_t size = 0;
    sum_type(self->type, &type, &size);
    return size;
}

size_t operation_input_bytes(const collective *self) {
    size_t blocks = self->kind == REDUCE_SCATTER ? (size_t)self->communicator->ranks : 1;
    return self->kind == RECEIVE ? 0 : blocks * self->count * element_bytes(self);
}

size_t operation_output_bytes(const collective *self) {
    size_t blocks = self->kind == ALL_GATHER ? (size_t)self->communicator->ranks : 1;
    return self->kind == SEND ? 0 : blocks * self->count * element_bytes(self);
}

void operation_submit(ncclComm_t own, queue *on, const task *work) {
    if (own->last)
        queue_follow(on, own->last);
    queue_submit(on, work);
    mark_release(own->last);
    own->last = queue_mark(on);
}

bool operation_begin(ncclComm_t own, bool leaves_host) {
    gpu *runner = own->header.owner;
    gpu_tally(runner, TALLY_COLLECTIVE, 1);
    if (gpu_text_is(runner, "nccl_fault", "error"))
        own->error = ncclSystemError;
    return !own->error && !gpu_text_is(runner, "nccl_fault", "hang") && !runner->hang &&
           !runner->lost && !(leaves_host && gpu_text_is(runner, "rail_fault", "hang"));
}

static double origin_of(ncclComm_t own, const task *work) {
    return fmax(work->epoch, own->last_end);
}

double operation_lag(ncclComm_t own, const task *work, const queue *on) {
    return fmax(on->time, work->submitted) - origin_of(own, work);
}

void operation_end(ncclComm_t own, const task *work, queue *on, double lag, double seconds) {
    on->time = origin_of(own, work) + lag;
    queue_spend(on, work, ENGINE_COLLECTIVE, fmax(seconds, LATENCY_SECONDS));
    own->last_end = on->time;
}

void operation_advance_neighbours(ncclComm_t own, bool late_only) {
    static bool advancing;
    if (advancing)
        return;
    advancing = true;
    for (object *each = object_first(OBJECT_COMMUNICATOR); each; each = each->next) {
        ncclComm_t other = (ncclComm_t)each;
        if (other != own && other->last && !other->last->reached &&
            memcmp(&other->id, &own->id, sizeof own->id) == 0 &&
            !(late_only && own->room->seats[other->rank].arrivals > own->finished)) {
            other->header.owner->advanced_by_neighbour = true;
            mark_advance(other->last);
        }
    }
    advancing = false;
}

bool operation_leaves_host(ncclComm_t own, int peer) {
    return own->room->seats[peer].host != own->room->seats[own->rank].host;
}

double operation_bytes_per_second(ncclComm_t own, bool leaves_host) {
    double rail = gpu_number(own->header.owner, "rail_gbs");
    return 1e9 * (leaves_host && rail > 0 ? rail : gpu_number(own->header.owner, "nccl_gbs"));
}

/* Flips the highest bit of the middle element's exponent. */
static void corrupt(const collective *self, unsigned char *data, size_t bytes) {
    size_t size = element_bytes(self);
    data[(bytes / size / 2 + 1) * size - 1] ^= 0x40;
}

bool operation_send(const collective *self, void *window, int blocks, bool leaves_host) {
    const gpu *runner = self->communicator->header.owner;
    size_t bytes = operation_input_bytes(self), each = bytes / (size_t)blocks;
    bool is_faulty = gpu_text_is(runner, "nccl_fault", "corrupt_sent") ||
                     (leaves_host && gpu_text_is(runner, "rail_fault", "corrupt"));
    memcpy(window, memory_read(self->from, bytes, self->call), bytes);
    for (size_t at = 0; is_faulty && at < bytes; at += each)
        corrupt(self, (unsigned char *)window + at, each);
    return is_faulty;
}

/* Returns the earliest of the largest outputs that the rank has been given. */
static const void *stale_output(ncclComm_t own, const void *data, size_t bytes) {
    if (bytes > own->stale_bytes) {
        free(own->stale);
        own->stale = memcpy(sim_allocate(bytes), data, bytes);
        own->stale_bytes = bytes;
    }
    return own->stale;
}

void operation_deliver(const collective *self, const void *data) {
    const gpu *runner = self->communicator->header.owner;
    size_t bytes = operation_output_bytes(self);
    if (gpu_text_is(runner, "nccl_fault", "nothing"))
        return;
    if (gpu_text_is(runner, "nccl_fault", "stale"))
        data = stale_output(self->communicator, data, bytes);
    unsigned char *to = memcpy(memory_write(self->to, bytes, self->call), data, bytes);
    if (gpu_text_is(runner, "nccl_fault", "corrupt"))
        corrupt(self, to, bytes);
}
