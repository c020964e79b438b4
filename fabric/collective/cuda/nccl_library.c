#include "fabric/collective/cuda/nccl_library.h"

#include "base/library.h"
#include "device/cuda/locate.h"
#include "thread/lock.h"

#include <stdio.h>
#include <string.h>

#define ROW(call, optional) \
    { #call, offsetof(nccl_library, call), optional }

enum { OLDEST_VERSION = 21000 }; /* the first with bf16 */

static const library_symbol symbols[] = {
    ROW(ncclGetVersion, false),
    ROW(ncclGetErrorString, false),
    ROW(ncclGetLastError, true),
    ROW(ncclGetUniqueId, false),
    ROW(ncclCommInitRank, false),
    ROW(ncclAllReduce, false),
    ROW(ncclCommGetAsyncError, false),
    ROW(ncclCommAbort, false),
    ROW(ncclCommDestroy, false),
    ROW(ncclAllGather, false),
    ROW(ncclReduceScatter, false),
    ROW(ncclSend, false),
    ROW(ncclRecv, false),
    ROW(ncclGroupStart, false),
    ROW(ncclGroupEnd, false),
};

nccl_library nccl;

static status load(void) {
    static const char *const sonames[] = {"libnccl.so.2", NULL};
    static const char remedy[] = "install libnccl2 or `pip install nvidia-nccl-cu13` (-cu12 for a "
                                 "driver before 580), or set CUDA_HOME";
    void *handle = NULL;
    int version = 0;
    status outcome = cuda_library_open("NCCL", sonames, remedy, &handle);
    if (outcome == STATUS_OK)
        outcome = library_bind(handle, "NCCL", symbols, COUNT_OF(symbols), &nccl);
    if (outcome == STATUS_OK)
        outcome = NCCL_CALL(ncclGetVersion, &version);
    if (outcome != STATUS_OK)
        return outcome;
    if (version < OLDEST_VERSION)
        return fail(STATUS_FAILED, "NCCL is older than 2.10: %s", remedy);
    nccl.path = library_path((const void *)nccl.ncclAllReduce);
    snprintf(nccl.version, sizeof nccl.version, "%d.%d.%d", version / 10000, version / 100 % 100,
             version % 100);
    return STATUS_OK;
}

status nccl_library_load(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    lock_take(&lock);
    status outcome = *nccl.version ? STATUS_OK : load();
    lock_drop(&lock);
    return outcome;
}

status nccl_check(int code, const char *call) {
    if (code == 0)
        return STATUS_OK;
    const char *name = nccl.ncclGetErrorString(code);
    const char *detail = nccl.ncclGetLastError ? nccl.ncclGetLastError(NULL) : NULL;
    detail = detail ? detail : "";
    return fail(STATUS_FAILED, "%s: %s (%d)%s%.*s", call, name ? name : "NCCL error", code,
                *detail ? ": " : "", (int)strcspn(detail, "\n"), detail);
}

int nccl_type_of(dtype type) {
    static const int codes[] = {
        [DTYPE_I32] = 2, [DTYPE_F16] = 6, [DTYPE_F32] = 7, [DTYPE_F64] = 8, [DTYPE_BF16] = 9,
    };
    return (size_t)type < COUNT_OF(codes) ? codes[type] : 0;
}
