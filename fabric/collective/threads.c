/* Collectives among the threads of one process. In an all-reduce, each rank sums its own stripe of
 * every input and writes it to every output, so that all hold the same bits. In the others, each
 * rank reads what its own output needs. */
#include "base/alloc.h"
#include "base/sizes.h"
#include "fabric/collective/cpu_endpoint.h"
#include "thread/barrier.h"
#include "thread/pool.h"

#include <string.h>

enum { BLOCK_BYTES = 4096 };

typedef struct rank_buffers {
    const char *from;
    char *to;
} rank_buffers;

typedef struct thread_communicator {
    communicator base;
    barrier all_ranks;
    rank_buffers buffers[]; /* by rank */
} thread_communicator;

/* Sums go a block at a time, because the compiler vectorises loops of a fixed length. */
typedef union block {
    float f32[BLOCK_BYTES / 4];
    double f64[BLOCK_BYTES / 8];
    uint32_t i32[BLOCK_BYTES / 4]; /* wraps as a GPU's sum does */
} block;

static status threads_create(const communicator *form, result *notes, communicator **created) {
    (void)notes;
    thread_communicator *self =
        xcalloc(1, sizeof *self + (size_t)form->size * sizeof *self->buffers);
    self->base = *form;
    self->all_ranks.size = form->size;
    *created = &self->base;
    strcpy(self->base.library, "threads");
    return STATUS_OK;
}

static status check_alarm(void *statuses) {
    return rank_status_check(statuses);
}

static status wait_for_all(thread_communicator *self) {
    return barrier_wait_checking(&self->all_ranks, check_alarm, self->base.statuses);
}

static void block_add(block *restrict total, const block *restrict part, dtype type) {
    if (type == DTYPE_F64)
        for (size_t i = 0; i < COUNT_OF(total->f64); i++)
            total->f64[i] += part->f64[i];
    else if (type == DTYPE_I32)
        for (size_t i = 0; i < COUNT_OF(total->i32); i++)
            total->i32[i] += part->i32[i];
    else
        for (size_t i = 0; i < COUNT_OF(total->f32); i++)
            total->f32[i] += part->f32[i];
}

/* Sums a range of every input. The sum goes to the start of `only_to`, or else to the same range of
 * every output. */
static void stripe_sum(const thread_communicator *self, dtype type, size_t first, size_t end,
                       char *only_to) {
    block total = {0}, part = {0};
    for (size_t at = first; at < end; at += BLOCK_BYTES) {
        size_t bytes = size_min(end - at, BLOCK_BYTES);
        memcpy(&total, self->buffers[0].from + at, bytes);
        for (int rank = 1; rank < self->base.size; rank++) {
            memcpy(&part, self->buffers[rank].from + at, bytes);
            block_add(&total, &part, type);
        }
        if (only_to)
            memcpy(only_to + (at - first), &total, bytes);
        for (int rank = 0; !only_to && rank < self->base.size; rank++)
            memcpy(self->buffers[rank].to + at, &total, bytes);
    }
}

static status threads_all_reduce(const endpoint *own, collective_buffer buffer) {
    thread_communicator *self = (thread_communicator *)own->shared;
    int rank = own->slot->rank, ranks = self->base.size;
    size_t size = dtype_size(buffer.type), count = buffer.count;
    if (buffer.type != DTYPE_F32 && buffer.type != DTYPE_F64 && buffer.type != DTYPE_I32)
        return fail(STATUS_UNSUPPORTED, "threads cannot sum %s", dtype_name(buffer.type));
    if (ranks == 1)
        return STATUS_OK;
    self->buffers[rank] = (rank_buffers){buffer.data, buffer.data};
    status outcome = wait_for_all(self);
    if (outcome != STATUS_OK)
        return outcome;
    stripe_sum(self, buffer.type, share_start(count, rank, ranks) * size,
               share_start(count, rank + 1, ranks) * size, NULL);
    return wait_for_all(self);
}

/* Does one rank's share of an operation, once every rank has shown its buffers. */
static void share_do(const thread_communicator *self, int rank, const collective_batch *batch) {
    int ranks = self->base.size;
    size_t bytes = batch->count * sizeof(float), own = (size_t)rank * bytes;
    char *to = self->buffers[rank].to;
    switch (batch->op) {
    case OP_ALL_REDUCE:
        stripe_sum(self, DTYPE_F32, share_start(batch->count, rank, ranks) * sizeof(float),
                   share_start(batch->count, rank + 1, ranks) * sizeof(float), NULL);
        break;
    case OP_REDUCE_SCATTER:
        stripe_sum(self, DTYPE_F32, own, own + bytes, to);
        break;
    case OP_ALL_GATHER:
    case OP_ALL_TO_ALL:
        for (int other = 0; other < ranks; other++)
            memcpy(to + (size_t)other * bytes,
                   self->buffers[other].from + (batch->op == OP_ALL_TO_ALL ? own : 0), bytes);
        break;
    case OP_SEND_RECEIVE:
        if (batch->receive_from >= 0)
            memcpy(to, self->buffers[batch->receive_from].from, bytes);
    }
}

static status threads_run(const endpoint *own, const collective_batch *batch) {
    thread_communicator *self = (thread_communicator *)own->shared;
    int rank = own->slot->rank;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < batch->repeats && outcome == STATUS_OK; i++) {
        self->buffers[rank] = (rank_buffers){(const char *)(batch->from + i * batch->from_stride),
                                             (char *)(batch->to + i * batch->to_stride)};
        outcome = wait_for_all(self);
        if (outcome != STATUS_OK)
            break;
        share_do(self, rank, batch);
        outcome = wait_for_all(self);
    }
    return outcome;
}

static status threads_time(endpoint *self, const collective_batch *meeting,
                           const collective_batch *batch, double *seconds) {
    return cpu_endpoint_time(self, threads_run, meeting, batch, seconds);
}

static status threads_connect(endpoint *self) {
    (void)self;
    return STATUS_OK;
}

static status threads_open(const endpoint *form, endpoint **opened) {
    return cpu_endpoint_open(form, threads_all_reduce, opened);
}

static void threads_list_transports(const transport_evidence *seen, json_t *names) {
    (void)seen;
    list_add_once(names, "shared memory");
}

const collective_ops threads_collective = {
    .name = "threads",
    .list_transports = threads_list_transports,
    .create = threads_create,
    .open = threads_open,
    .connect = threads_connect,
    .begin = cpu_endpoint_begin,
    .all_reduce = cpu_endpoint_all_reduce,
    .end = cpu_endpoint_end,
    .wait = cpu_endpoint_wait,
    .time = threads_time,
    .close = cpu_endpoint_close,
};
