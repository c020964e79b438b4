/* The life of a communicator. */
#include "core/memo.h"
#include "nccl/log.h"
#include "nccl/operation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static ncclComm_t closed;

const char *ncclGetErrorString(ncclResult_t result) {
    static const char *const texts[] = {"no error",
                                        "unhandled cuda error",
                                        "unhandled system error",
                                        "internal error",
                                        "invalid argument",
                                        "invalid usage",
                                        "remote process exited or there was a network error",
                                        "NCCL operation in progress"};
    return (unsigned)result <= ncclInProgress ? texts[result] : "unknown result code";
}

const char *ncclGetLastError(ncclComm_t self) {
    (void)self;
    return "";
}

ncclResult_t ncclGetVersion(int *version) {
    SIM_LOCKED;
    if (call_fails(__func__))
        return ncclInternalError;
    *version = (int)scenario_number("nccl_version");
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *id) {
    SIM_LOCKED;
    log_start();
    return call_fails(__func__) || !room_create(id) ? ncclSystemError : ncclSuccess;
}

static uint64_t host_hash(void) {
    struct utsname system;
    if (uname(&system) != 0)
        sim_violation("uname failed");
    return memo_hash(0, system.nodename, strlen(system.nodename));
}

static ncclResult_t communicator_join(ncclComm_t *handle, gpu *owner, const ncclUniqueId *id,
                                      int rank, int ranks, bool blocking) {
    if (rank < 0 || rank >= ranks || ranks > MAX_RANKS)
        sim_violation("NCCL: rank %d of %d", rank, ranks);
    if (gpu_error(owner))
        return ncclUnhandledCudaError;
    room *shared = room_open(id, ranks);
    if (!shared)
        return ncclRemoteError;
    seat *mine = &shared->seats[rank];
    if (mine->ranks)
        sim_violation("NCCL: rank %d joins twice", rank);
    mine->host = host_hash();
    mine->gpu_id = (int)gpu_number(owner, "id");
    if (!gpu_text_is(owner, "nccl_fault", "hang_init"))
        mine->ranks = ranks;
    const char *forced = getenv("NCCL_COMM_BLOCKING");
    ncclComm_t self = *handle = object_create(OBJECT_COMMUNICATOR, owner, sizeof *self);
    self->id = *id;
    self->room = shared;
    self->rank = rank;
    self->ranks = ranks;
    self->blocking = forced ? forced[0] != '0' : blocking;
    return ncclSuccess;
}

ncclResult_t communicator_start(ncclComm_t self) {
    if (self->ready || self->error)
        return self->error;
    const seat *seats = self->room->seats;
    for (int rank = 0; rank < self->ranks; rank++)
        if (!seats[rank].ranks)
            return ncclInProgress;
    for (int rank = 0; rank < self->ranks; rank++) {
        if (seats[rank].ranks != self->ranks)
            sim_violation("NCCL: the ranks disagree on how many they are");
        for (int other = 0; other < rank; other++)
            if (seats[other].gpu_id == seats[rank].gpu_id)
                self->error = ncclInvalidUsage;
    }
    self->ready = !self->error;
    return self->error;
}

ncclResult_t communicator_await_start(ncclComm_t self) {
    if (!self->blocking)
        return ncclInProgress;
    while (communicator_start(self) == ncclInProgress)
        sim_sleep(1e-3);
    return self->error;
}

void communicator_flush(ncclComm_t self) {
    for (int i = 0, end = 0; i < self->waiting_count; i = end) {
        while (end < self->waiting_count && self->waiting[end].kind >= SEND)
            end++;
        if (end > i)
            exchange_submit(&self->waiting[i], end - i);
        else
            collective_submit(&self->waiting[end++]);
    }
    self->waiting_count = 0;
}

static void communicator_close(ncclComm_t self) {
    free(self->stale);
    self->stale = NULL;
    room_close(self->room, self->ranks);
    self->room = NULL;
    mark_release(self->last);
    self->last = NULL;
    object_retire(self);
    self->header.next = (object *)closed;
    closed = self;
}

static ncclResult_t init_rank(ncclComm_t *handle, int ranks, const ncclUniqueId *id, int rank,
                              bool blocking, const char *call) {
    SIM_LOCKED;
    *handle = NULL;
    if (call_fails(call))
        return ncclSystemError;
    ncclResult_t result =
        communicator_join(handle, gpu_need_current(call), id, rank, ranks, blocking);
    if (result || group_defer_start(*handle))
        return result;
    result = communicator_await_start(*handle);
    if (result && result != ncclInProgress) {
        communicator_close(*handle);
        *handle = NULL;
    }
    return result;
}

ncclResult_t ncclCommInitRank(ncclComm_t *handle, int ranks, ncclUniqueId id, int rank) {
    return init_rank(handle, ranks, &id, rank, true, __func__);
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t *handle, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t *config) {
    if (config && config->magic != 0xcafebeef)
        sim_violation("%s: the configuration did not start from its initialiser", __func__);
    return init_rank(handle, ranks, &id, rank, !config || config->blocking != 0, __func__);
}

ncclResult_t ncclCommInitAll(ncclComm_t *handles, int ranks, const int *ordinals) {
    SIM_LOCKED;
    ncclUniqueId id;
    if (call_fails(__func__) || !room_create(&id))
        return ncclSystemError;
    ncclResult_t result = ncclSuccess;
    int joined = 0;
    while (!result && joined < ranks) {
        gpu *owner = gpu_from_ordinal(ordinals ? ordinals[joined] : joined);
        result = owner ? communicator_join(&handles[joined], owner, &id, joined, ranks, true)
                       : ncclInvalidArgument;
        joined += !result;
    }
    for (int rank = 0; !result && rank < ranks; rank++)
        result = communicator_await_start(handles[rank]);
    while (result && result != ncclInProgress && joined--) {
        communicator_close(handles[joined]);
        handles[joined] = NULL;
    }
    return result;
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t *state) {
    SIM_LOCKED;
    if (call_fails(__func__))
        return ncclInternalError;
    ncclComm_t self = object_check(handle, OBJECT_COMMUNICATOR, __func__);
    *state = self->ready || self->polled ? communicator_start(self) : ncclInProgress;
    self->polled = true;
    if (!group_is_open())
        communicator_flush(self);
    return ncclSuccess;
}

/* Waits for its collectives, as the real one does. */
static ncclResult_t communicator_finish(ncclComm_t handle, bool closing, const char *call) {
    SIM_LOCKED;
    if (call_fails(call))
        return ncclInternalError;
    if (!handle)
        return ncclSuccess;
    ncclComm_t self = object_check(handle, OBJECT_COMMUNICATOR, call);
    if (!self->ready || self->waiting_count)
        sim_violation("%s: the communicator has failed or is in progress; abort it", call);
    if (self->last)
        mark_wait(self->last);
    if (closing && self->room)
        communicator_close(self);
    return closing || self->blocking ? ncclSuccess : ncclInProgress;
}

ncclResult_t ncclCommFinalize(ncclComm_t handle) {
    return communicator_finish(handle, false, __func__);
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
    return communicator_finish(handle, true, __func__);
}

/* Its own collectives end at once. The other ranks learn nothing, and wait on. */
ncclResult_t ncclCommAbort(ncclComm_t handle) {
    SIM_LOCKED;
    if (call_fails(__func__))
        return ncclInternalError;
    if (handle)
        communicator_close(object_check(handle, OBJECT_COMMUNICATOR, __func__));
    return ncclSuccess;
}
