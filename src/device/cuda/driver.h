/* Loads the CUDA driver API at run time. It is loaded before any CUDA device is created. */
#pragma once

#include "base/status.h"

#include <cuda.h>
#include <stdint.h>

/* Each row names a call, and the suffix of the exported symbol whose signature matches the header
 * in both CUDA 12 and 13. The _v2 calls are also exported under their bare names, but with an older
 * ABI. */
#define CUDA_DRIVER_CALLS(X)                           \
    X(cuInit, "")                                      \
    X(cuDriverGetVersion, "")                          \
    X(cuGetErrorName, "")                              \
    X(cuGetErrorString, "")                            \
    X(cuDeviceGetCount, "")                            \
    X(cuDeviceGet, "")                                 \
    X(cuDeviceGetName, "")                             \
    X(cuDeviceGetUuid, "_v2")                          \
    X(cuDeviceGetPCIBusId, "")                         \
    X(cuDeviceGetAttribute, "")                        \
    X(cuDeviceTotalMem, "_v2")                         \
    X(cuDeviceCanAccessPeer, "")                       \
    X(cuDevicePrimaryCtxRetain, "")                    \
    X(cuCtxSetCurrent, "")                             \
    X(cuCtxGetCurrent, "")                             \
    X(cuCtxEnablePeerAccess, "")                       \
    X(cuMemGetInfo, "_v2")                             \
    X(cuMemAlloc, "_v2")                               \
    X(cuMemFree, "_v2")                                \
    X(cuMemHostAlloc, "")                              \
    X(cuMemFreeHost, "")                               \
    X(cuMemHostGetDevicePointer, "_v2")                \
    X(cuMemcpyHtoDAsync, "_v2")                        \
    X(cuMemcpyDtoHAsync, "_v2")                        \
    X(cuMemcpyDtoDAsync, "_v2")                        \
    X(cuMemcpyPeerAsync, "")                           \
    X(cuMemsetD8Async, "")                             \
    X(cuStreamCreate, "")                              \
    X(cuStreamCreateWithPriority, "")                  \
    X(cuStreamDestroy, "_v2")                          \
    X(cuStreamSynchronize, "")                         \
    X(cuStreamWaitEvent, "")                           \
    X(cuEventCreate, "")                               \
    X(cuEventDestroy, "_v2")                           \
    X(cuEventRecord, "")                               \
    X(cuEventQuery, "")                                \
    X(cuEventSynchronize, "")                          \
    X(cuEventElapsedTime, "")                          \
    X(cuModuleLoadData, "")                            \
    X(cuModuleGetFunction, "")                         \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "") \
    X(cuLaunchKernel, "")                              \
    X(cuStreamBeginCapture, "_v2")                     \
    X(cuStreamEndCapture, "")                          \
    X(cuGraphInstantiateWithFlags, "")                 \
    X(cuGraphUpload, "")                               \
    X(cuGraphLaunch, "")                               \
    X(cuGraphExecDestroy, "")                          \
    X(cuGraphDestroy, "")

typedef struct cuda_driver_calls {
#define CUDA_DRIVER_MEMBER(call, suffix) __typeof__(call) *(call);
    CUDA_DRIVER_CALLS(CUDA_DRIVER_MEMBER)
#undef CUDA_DRIVER_MEMBER
} cuda_driver_calls;

/* Call through this instead of CUDA_CALL to examine the result code, as in
 * cuda_driver.cuEventQuery(event). */
extern cuda_driver_calls cuda_driver;

/* Turns any code other than success into STATUS_FAILED, with an error that names the call. */
MUST_CHECK status cuda_check(CUresult code, const char *call);

/* Calls the driver and checks the result, as in CUDA_CALL(cuMemAlloc, &address, bytes). */
#define CUDA_CALL(call, ...) cuda_check(cuda_driver.call(__VA_ARGS__), #call)

/* Loads and starts the driver. Only cuda_discover calls it, and its statuses mean the same. */
MUST_CHECK status cuda_driver_start(void);
/* Returns the newest CUDA version that the driver supports, such as 13000 for 13.0, or 0 until it
 * has started. */
int cuda_driver_version(void);
/* Returns the driver library's file, or NULL until it has loaded. */
const char *cuda_driver_path(void);

typedef struct cuda_version_text {
    char text[24];
} cuda_version_text;

/* Formats 13000 as "13.0". */
cuda_version_text cuda_format_version(int version);

static inline CUdeviceptr cuda_address(const void *memory) {
    return (CUdeviceptr)(uintptr_t)memory;
}
