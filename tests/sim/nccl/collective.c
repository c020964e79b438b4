/* A collective as a task: each rank lays out its part, waits for the rest, and combines them. */
#include "core/memo.h"
#include "nccl/operation.h"
#include "nccl/sum.h"

#include <math.h>
#include <string.h>

static bool spans_hosts(ncclComm_t own) {
    for (int rank = 0; rank < own->ranks; rank++)
        if (operation_leaves_host(own, rank))
            return true;
    return false;
}

/* Across hosts, the data takes both the rail and the links within the host. */
static void collective_arrive(collective *self, const queue *on) {
    ncclComm_t own = self->communicator;
    seat *mine = &own->room->seats[own->rank];
    bool leaves_host = spans_hosts(own);
    self->arrived = true;
    if (!operation_begin(own, leaves_host))
        return;
    bool is_corrupt = operation_send(self, own->room->windows[own->rank][own->finished % 2],
                                     self->kind == REDUCE_SCATTER ? own->ranks : 1, leaves_host);
    mine->offers[own->finished % 2] = (offer){
        .count = self->count,
        .hash = memo_hash_device(self->from, operation_input_bytes(self), self->call) + is_corrupt,
        .kind = self->kind,
        .type = self->type,
        .reduction = self->reduction,
        .lag = operation_lag(own, &self->header, on),
        .bytes_per_second = fmin(operation_bytes_per_second(own, false),
                                 operation_bytes_per_second(own, leaves_host))};
    mine->arrivals = own->finished + 1;
}

/* The worst of the offers, with a hash of them all. */
static offer offers_combine(const collective *self) {
    ncclComm_t own = self->communicator;
    offer all = {.hash = (uint64_t)self->kind << 16 | (uint64_t)self->type << 8 | self->reduction,
                 .bytes_per_second = INFINITY};
    for (int rank = 0; rank < own->ranks; rank++) {
        const offer *each = &own->room->seats[rank].offers[own->finished % 2];
        if (each->count != self->count || each->kind != (int)self->kind ||
            each->type != (int)self->type || each->reduction != (int)self->reduction)
            sim_violation("%s: ranks %d and %d issue different operations", self->call, own->rank,
                          rank);
        all.hash = memo_hash(all.hash, &each->hash, sizeof each->hash);
        all.lag = fmax(all.lag, each->lag);
        all.bytes_per_second = fmin(all.bytes_per_second, each->bytes_per_second);
    }
    return all;
}

/* Returns every rank's part in a row for an all-gather, and otherwise their whole sum. */
static const unsigned char *windows_combine(const collective *self, uint64_t key) {
    ncclComm_t own = self->communicator;
    const void *known = memo_find(key);
    if (known)
        return known;
    dtype type;
    size_t size, bytes = operation_input_bytes(self);
    sum_type(self->type, &type, &size);
    bool gathers = self->kind == ALL_GATHER;
    unsigned char *whole = memo_add(key, gathers ? operation_output_bytes(self) : bytes);
    for (int rank = 0; rank < own->ranks; rank++) {
        const void *part = own->room->windows[rank][own->finished % 2];
        if (gathers || rank == 0)
            memcpy(whole + (size_t)rank * bytes, part, bytes);
        else
            sum_add(type, self->reduction, whole, part, bytes / size);
    }
    return whole;
}

static bool collective_run(task *work, queue *on) {
    collective *self = (collective *)work;
    ncclComm_t own = self->communicator;
    if (!own->room)
        return true;
    if (!self->arrived)
        collective_arrive(self, on);
    operation_advance_neighbours(own, true);
    for (int rank = 0; rank < own->ranks; rank++)
        if (own->room->seats[rank].arrivals <= own->finished)
            return false;
    offer all = offers_combine(self);
    size_t output = operation_output_bytes(self);
    operation_deliver(self, windows_combine(self, all.hash) +
                                (self->kind == REDUCE_SCATTER ? (size_t)own->rank * output : 0));
    double size = fmax((double)output, (double)operation_input_bytes(self));
    double bus_bytes = size * (self->kind == ALL_REDUCE ? 2 : 1) * (own->ranks - 1) / own->ranks;
    operation_end(own, work, on, all.lag, bus_bytes / all.bytes_per_second);
    own->finished++;
    return true;
}

void collective_submit(collective *asked) {
    asked->header = (task){.run = collective_run, .bytes = sizeof *asked};
    operation_submit(asked->communicator, asked->queue, &asked->header);
}
