/* Asking for collectives, sends and receives, alone or in a group. */
#include "core/memory.h"
#include "nccl/log.h"
#include "nccl/operation.h"
#include "nccl/sum.h"

#include <string.h>

static _Thread_local struct {
    int depth, count;
    ncclComm_t members[MAX_RANKS];
    bool starts, collectives;
    ncclResult_t error;
} group;

/* The last communicator that this thread used outside a group. */
static _Thread_local ncclComm_t last_alone;

bool group_is_open(void) {
    return group.depth > 0;
}

static void group_add(ncclComm_t self) {
    if (group.starts && group.collectives)
        sim_violation("NCCL: a group mixes initialisation and collectives");
    for (int i = 0; i < group.count; i++)
        if (group.members[i] == self)
            return;
    if (group.count == MAX_RANKS)
        sim_violation("NCCL: a group has over %d communicators", MAX_RANKS);
    group.members[group.count++] = self;
}

bool group_defer_start(ncclComm_t self) {
    if (!group.depth)
        return false;
    group.starts = true;
    group_add(self);
    return true;
}

static ncclResult_t waiting_release(ncclComm_t self) {
    if (!self->blocking)
        return ncclInProgress;
    communicator_flush(self);
    return ncclSuccess;
}

ncclResult_t ncclGroupStart(void) {
    SIM_LOCKED;
    if (call_fails(__func__))
        return ncclInternalError;
    group.depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd(void) {
    SIM_LOCKED;
    if (!group.depth)
        return ncclInvalidUsage;
    if (call_fails(__func__))
        group.error = ncclInternalError;
    if (--group.depth)
        return group.error;
    ncclResult_t result = group.error;
    for (int i = 0; i < group.count; i++) {
        ncclComm_t each = group.members[i];
        if (group.error) {
            each->waiting_count = 0;
            continue;
        }
        ncclResult_t own = group.starts ? communicator_await_start(each) : waiting_release(each);
        result = result ? result : own;
    }
    memset(&group, 0, sizeof group);
    return result;
}

/* NCCL selects the communicator's GPU itself, so any context may be current. */
static queue *stream_of(ncclComm_t self, cudaStream_t stream, const char *call) {
    gpu *before = gpu_current();
    gpu_make_current(self->header.owner);
    queue *found = queue_of(stream, call);
    gpu_make_current(before);
    return found;
}

static void collective_check(const collective *asked, const char *call) {
    ncclComm_t self = asked->communicator;
    dtype type;
    size_t size;
    if (!self->ready || (self->waiting_count && !group.depth))
        sim_violation("%s: the communicator is still in progress", call);
    if (!sum_type(asked->type, &type, &size) || asked->count > WINDOW_BYTES ||
        operation_input_bytes(asked) > WINDOW_BYTES || asked->reduction == ncclProd ||
        asked->reduction > ncclMin || self->waiting_count == MAX_WAITING)
        sim_violation("%s: this type, size or reduction is not simulated", call);
    if (asked->peer < 0 || asked->peer >= self->ranks)
        sim_violation("%s: there is no rank %d", call, asked->peer);
    if (operation_input_bytes(asked))
        memory_need_on(self->header.owner, asked->from, operation_input_bytes(asked), call);
    if (operation_output_bytes(asked))
        memory_need_on(self->header.owner, asked->to, operation_output_bytes(asked), call);
    if (!group.depth && last_alone && last_alone != self &&
        memcmp(&last_alone->id, &self->id, sizeof self->id) == 0)
        sim_violation("%s: one thread drives several ranks outside a group", call);
}

static void pause_host(ncclComm_t self) {
    double pause_ms = gpu_number(self->header.owner, "nccl_pause_ms");
    if (pause_ms > 0)
        sim_sleep(pause_ms * 1e-3);
}

static ncclResult_t ask(collective asked, ncclComm_t handle, cudaStream_t stream) {
    SIM_LOCKED;
    ncclResult_t error = call_fails(asked.call) ? ncclInternalError : ncclSuccess;
    ncclComm_t self = object_check(handle, OBJECT_COMMUNICATOR, asked.call);
    if (!error)
        error = gpu_error(self->header.owner) ? ncclUnhandledCudaError : self->error;
    if (error && group.depth)
        group.error = error;
    if (error)
        return error;
    asked.communicator = self;
    asked.queue = stream_of(self, stream, asked.call);
    collective_check(&asked, asked.call);
    if (asked.kind != RECEIVE)
        log_connection(self, asked.kind == SEND ? asked.peer : (self->rank + 1) % self->ranks);
    if (asked.count)
        self->waiting[self->waiting_count++] = asked;
    if (!group.depth) {
        pause_host(self);
        last_alone = self;
        error = waiting_release(self);
        pause_host(self);
        return error;
    }
    group.collectives = true;
    group_add(self);
    return ncclSuccess;
}

#define ASKED(which, ...) \
    ((collective){.kind = which, .call = __func__, .count = count, .type = type, __VA_ARGS__})

ncclResult_t ncclAllReduce(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclRedOp_t reduction, ncclComm_t handle, cudaStream_t stream) {
    return ask(
        ASKED(ALL_REDUCE, .from = (uintptr_t)from, .to = (uintptr_t)to, .reduction = reduction),
        handle, stream);
}

ncclResult_t ncclAllGather(const void *from, void *to, size_t count, ncclDataType_t type,
                           ncclComm_t handle, cudaStream_t stream) {
    return ask(ASKED(ALL_GATHER, .from = (uintptr_t)from, .to = (uintptr_t)to), handle, stream);
}

ncclResult_t ncclReduceScatter(const void *from, void *to, size_t count, ncclDataType_t type,
                               ncclRedOp_t reduction, ncclComm_t handle, cudaStream_t stream) {
    return ask(
        ASKED(REDUCE_SCATTER, .from = (uintptr_t)from, .to = (uintptr_t)to, .reduction = reduction),
        handle, stream);
}

ncclResult_t ncclSend(const void *from, size_t count, ncclDataType_t type, int peer,
                      ncclComm_t handle, cudaStream_t stream) {
    return ask(ASKED(SEND, .from = (uintptr_t)from, .peer = peer), handle, stream);
}

ncclResult_t ncclRecv(void *to, size_t count, ncclDataType_t type, int peer, ncclComm_t handle,
                      cudaStream_t stream) {
    return ask(ASKED(RECEIVE, .to = (uintptr_t)to, .peer = peer), handle, stream);
}
