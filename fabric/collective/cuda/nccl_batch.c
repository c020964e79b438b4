#include "fabric/collective/cuda/nccl_batch.h"

/* One operation of a batch, and where it is queued. */
typedef struct operation {
    const collective_batch *batch;
    const float *from;
    float *to;
    nccl_comm comm;
    int ranks;
    CUstream stream;
} operation;

static status exchange_block(const operation *self, size_t block, int send_to, int receive_from) {
    size_t count = self->batch->count;
    int type = nccl_type_of(DTYPE_F32);
    status outcome = NCCL_CALL(ncclSend, self->from + block * count, count, type, send_to,
                               self->comm, self->stream);
    return outcome == STATUS_OK ? NCCL_CALL(ncclRecv, self->to + block * count, count, type,
                                            receive_from, self->comm, self->stream)
                                : outcome;
}

/* Sends and receives must be in one group to run at the same time. Otherwise two ranks that both
 * send first would wait for each other forever. */
static status exchange_in_group(const operation *self) {
    const collective_batch *batch = self->batch;
    status outcome = nccl_check(nccl.ncclGroupStart(), "ncclGroupStart");
    if (outcome != STATUS_OK)
        return outcome;
    if (batch->op == OP_SEND_RECEIVE)
        outcome = exchange_block(self, 0, batch->send_to, batch->receive_from);
    else
        for (int peer = 0; peer < self->ranks && outcome == STATUS_OK; peer++)
            outcome = exchange_block(self, (size_t)peer, peer, peer);
    int code = nccl.ncclGroupEnd();
    return outcome == STATUS_OK ? nccl_check(code, "ncclGroupEnd") : outcome;
}

static status operation_queue(const operation *self) {
    size_t count = self->batch->count;
    int type = nccl_type_of(DTYPE_F32);
    switch (self->batch->op) {
    case OP_ALL_REDUCE:
        return NCCL_CALL(ncclAllReduce, self->from, self->to, count, type, NCCL_OP_SUM, self->comm,
                         self->stream);
    case OP_ALL_GATHER:
        return NCCL_CALL(ncclAllGather, self->from, self->to, count, type, self->comm,
                         self->stream);
    case OP_REDUCE_SCATTER:
        return NCCL_CALL(ncclReduceScatter, self->from, self->to, count, type, NCCL_OP_SUM,
                         self->comm, self->stream);
    default:
        return exchange_in_group(self);
    }
}

status nccl_batch_queue(const collective_batch *batch, nccl_comm comm, int ranks, CUstream stream) {
    if (batch->op == OP_SEND_RECEIVE && batch->send_to < 0)
        return STATUS_OK;
    status outcome = STATUS_OK;
    for (size_t i = 0; i < batch->repeats && outcome == STATUS_OK; i++)
        outcome =
            operation_queue(&(operation){batch, batch->from + i * batch->from_stride,
                                         batch->to + i * batch->to_stride, comm, ranks, stream});
    return outcome;
}
