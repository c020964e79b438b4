/* NCCL, bound at run time. Toolkits do not ship nccl.h, so the few calls are declared here, and a
 * test compares them with the real header. */
#pragma once

#include "base/dtype.h"
#include "device/cuda/driver.h"

typedef struct ncclComm *nccl_comm;
typedef struct nccl_id {
    unsigned char bytes[128];
} nccl_id;

enum { NCCL_OP_SUM = 0 };

typedef struct nccl_library {
    int (*ncclGetVersion)(int *version);
    const char *(*ncclGetErrorString)(int code);
    const char *(*ncclGetLastError)(nccl_comm comm); /* NULL before 2.13 */
    int (*ncclGetUniqueId)(nccl_id *id);
    int (*ncclCommInitRank)(nccl_comm *comm, int size, nccl_id id, int rank);
    int (*ncclAllReduce)(const void *from, void *to, size_t count, int type, int operation,
                         nccl_comm comm, CUstream stream);
    int (*ncclAllGather)(const void *from, void *to, size_t count, int type, nccl_comm comm,
                         CUstream stream);
    int (*ncclReduceScatter)(const void *from, void *to, size_t count, int type, int operation,
                             nccl_comm comm, CUstream stream);
    int (*ncclSend)(const void *from, size_t count, int type, int peer, nccl_comm comm,
                    CUstream stream);
    int (*ncclRecv)(void *to, size_t count, int type, int peer, nccl_comm comm, CUstream stream);
    int (*ncclGroupStart)(void);
    int (*ncclGroupEnd)(void);
    int (*ncclCommGetAsyncError)(nccl_comm comm, int *code);
    int (*ncclCommAbort)(nccl_comm comm);
    int (*ncclCommDestroy)(nccl_comm comm);
    char version[24]; /* 2.28.9 */
    const char *path;
} nccl_library;

/* Ready once nccl_library_load has succeeded. */
extern nccl_library nccl;

MUST_CHECK status nccl_library_load(void);
MUST_CHECK status nccl_check(int code, const char *call);
#define NCCL_CALL(call, ...) nccl_check(nccl.call(__VA_ARGS__), #call)

/* Returns the ncclDataType_t of i32, f16, bf16, f32 or f64, and 0 for any other type. */
int nccl_type_of(dtype type);
