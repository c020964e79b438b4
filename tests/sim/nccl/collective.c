/* An all-reduce as a task: each rank lays out its part, waits for the rest, and sums them all. */
#include "core/memo.h"
#include "core/memory.h"
#include "nccl/communicator.h"
#include "nccl/sum.h"

#include <math.h>
#include <string.h>

static const char call[] = "ncclAllReduce";
static const double latency_seconds = 1e-6;

static size_t collective_bytes(const collective *self, dtype *type) {
    size_t size;
    sum_type(self->type, type, &size);
    return self->count * size;
}

/* The moment that all ranks share: see the clocks in gpu.h. */
static double collective_origin(const collective *self) {
    return fmax(self->header.epoch, self->communicator->last_end);
}

static void collective_arrive(collective *self, const queue *on) {
    ncclComm_t own = self->communicator;
    gpu *runner = own->header.owner;
    seat *mine = &own->room->seats[own->rank];
    dtype type;
    size_t bytes = collective_bytes(self, &type);
    self->arrived = true;
    gpu_tally(runner, TALLY_COLLECTIVE, 1);
    if (gpu_text_is(runner, "nccl_fault", "error"))
        own->error = ncclSystemError;
    if (own->error || gpu_text_is(runner, "nccl_fault", "hang") || runner->hang || runner->lost)
        return;
    memcpy(own->room->windows[own->rank][own->finished % 2], memory_read(self->from, bytes, call),
           bytes);
    mine->offers[own->finished % 2] =
        (offer){.count = self->count,
                .hash = memo_hash_device(self->from, bytes, call),
                .type = self->type,
                .reduction = self->reduction,
                .lag = fmax(on->time, self->header.submitted) - collective_origin(self),
                .bytes_per_second = 1e9 * gpu_number(runner, "nccl_gbs")};
    mine->arrivals = own->finished + 1;
}

static bool rank_has_arrived(ncclComm_t own, int rank) {
    return own->room->seats[rank].arrivals > own->finished;
}

/* Nobody may be waiting on the other ranks of this process, so their work is done from here. */
static void neighbours_advance(ncclComm_t own) {
    static bool advancing;
    if (advancing)
        return;
    advancing = true;
    for (object *each = object_first(OBJECT_COMMUNICATOR); each; each = each->next) {
        ncclComm_t other = (ncclComm_t)each;
        if (other->last && !other->last->reached &&
            memcmp(&other->id, &own->id, sizeof own->id) == 0 &&
            !rank_has_arrived(own, other->rank)) {
            other->header.owner->advanced_by_neighbour = true;
            mark_advance(other->last);
        }
    }
    advancing = false;
}

/* The worst of the offers, with a hash of them all. */
static offer offers_combine(const collective *self) {
    ncclComm_t own = self->communicator;
    offer all = {.hash = (uint64_t)self->type << 8 | self->reduction, .bytes_per_second = INFINITY};
    for (int rank = 0; rank < own->ranks; rank++) {
        const offer *each = &own->room->seats[rank].offers[own->finished % 2];
        if (each->count != self->count || each->type != (int)self->type ||
            each->reduction != (int)self->reduction)
            sim_violation("%s: ranks %d and %d issue different operations", call, own->rank, rank);
        all.hash = memo_hash(all.hash, &each->hash, sizeof each->hash);
        all.lag = fmax(all.lag, each->lag);
        all.bytes_per_second = fmin(all.bytes_per_second, each->bytes_per_second);
    }
    return all;
}

static void collective_write(const collective *self, uint64_t key) {
    ncclComm_t own = self->communicator;
    dtype type;
    size_t bytes = collective_bytes(self, &type);
    const void *known = memo_find(key);
    if (!known) {
        long turn = own->finished % 2;
        void *total = memcpy(memo_add(key, bytes), own->room->windows[0][turn], bytes);
        for (int rank = 1; rank < own->ranks; rank++)
            sum_add(type, self->reduction, total, own->room->windows[rank][turn], self->count);
        known = total;
    }
    unsigned char *to = memcpy(memory_write(self->to, bytes, call), known, bytes);
    if (gpu_text_is(own->header.owner, "nccl_fault", "corrupt")) /* the exponent's highest bit */
        to[(self->count / 2 + 1) * (bytes / self->count) - 1] ^= 0x40;
}

static bool collective_run(task *work, queue *on) {
    collective *self = (collective *)work;
    ncclComm_t own = self->communicator;
    if (!own->room)
        return true;
    if (!self->arrived)
        collective_arrive(self, on);
    neighbours_advance(own);
    for (int rank = 0; rank < own->ranks; rank++)
        if (!rank_has_arrived(own, rank))
            return false;
    offer all = offers_combine(self);
    collective_write(self, all.hash);
    dtype type;
    double bus_bytes = (double)collective_bytes(self, &type) * 2 * (own->ranks - 1) / own->ranks;
    on->time = collective_origin(self) + all.lag;
    queue_spend(on, work, ENGINE_COLLECTIVE,
                fmax(bus_bytes / all.bytes_per_second, latency_seconds));
    own->last_end = on->time;
    own->finished++;
    return true;
}

void collective_flush(ncclComm_t self) {
    for (int i = 0; i < self->waiting_count; i++) {
        collective *each = &self->waiting[i];
        each->header = (task){.run = collective_run, .bytes = sizeof *each};
        if (self->last) /* a communicator's collectives run in order, whatever their streams */
            queue_follow(each->queue, self->last);
        queue_submit(each->queue, &each->header);
        mark_release(self->last);
        self->last = queue_mark(each->queue);
    }
    self->waiting_count = 0;
}
