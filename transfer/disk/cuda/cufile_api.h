/* Declares the part of cuFile that gemmbench uses, because some toolkits lack cufile.h.
 * tests/vendor/check_cufile.c compares these declarations with NVIDIA's. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    CUFILE_HANDLE_IS_FD = 1,
    CUFILE_STATS_PER_GPU = 3,
    CUFILE_STATS_GPUS = 16,
};

typedef struct cufile_error {
    int code, cuda_code;
} cufile_error;

typedef struct cufile_descriptor {
    int type;
    union {
        int fd;
        void *pointer;
    } handle;
    const void *operations;
} cufile_descriptor;

typedef struct cufile_counts {
    uint64_t p2p, nvfs, posix;
} cufile_counts;

typedef struct cufile_gpu_stats {
    uint64_t before_reads[7];
    cufile_counts reads;
    uint64_t before_writes[10];
    cufile_counts writes;
    uint64_t rest[8];
} cufile_gpu_stats;

/* cuFileGetStatsL3 fills this structure. It begins with totals, whose size depends on the version,
 * followed by CUFILE_STATS_GPUS entries of cufile_gpu_stats. The call takes no size, so it is safe
 * only for a version that is listed here. Each row gives the first and the last version, as
 * cuFileGetVersion reports them (1170 for 1.17), and the size of the totals in bytes.
 * .ci/check-vendor-headers holds the rows against NVIDIA's headers, and says when the newest
 * release needs a row. */
typedef struct cufile_stats cufile_stats;
#define CUFILE_STATS_LAYOUTS(X) \
    X(1150, 1180, 1032)         \
    X(1190, 1200, 1144)

/* Each row gives the member of cufile_api, the exported symbol, whether the symbol may be absent,
 * the return type and the parameter types. */
#define CUFILE_CALLS(X)                                                                         \
    X(driver_open, cuFileDriverOpen, false, cufile_error, void)                                 \
    X(driver_close, cuFileDriverClose_v2, false, cufile_error, void)                            \
    X(handle_register, cuFileHandleRegister, false, cufile_error, void **, cufile_descriptor *) \
    X(handle_deregister, cuFileHandleDeregister, false, void, void *)                           \
    X(buffer_register, cuFileBufRegister, false, cufile_error, const void *, size_t, int)       \
    X(buffer_deregister, cuFileBufDeregister, false, cufile_error, const void *)                \
    X(read, cuFileRead, false, ssize_t, void *, void *, size_t, off_t, off_t)                   \
    X(write, cuFileWrite, false, ssize_t, void *, const void *, size_t, off_t, off_t)           \
    X(get_version, cuFileGetVersion, true, cufile_error, int *)                                 \
    X(set_stats_level, cuFileSetStatsLevel, true, cufile_error, int)                            \
    X(stats_start, cuFileStatsStart, true, cufile_error, void)                                  \
    X(get_stats, cuFileGetStatsL3, true, cufile_error, cufile_stats *)

typedef struct cufile_api {
#define CUFILE_MEMBER(member, call, optional, type, ...) type (*(member))(__VA_ARGS__);
    CUFILE_CALLS(CUFILE_MEMBER)
#undef CUFILE_MEMBER
} cufile_api;

/* cuFile has no function that describes its errors. This table describes those that a user can act
 * on. */
#define CUFILE_ERRORS(X)                                                                  \
    X(CU_FILE_DRIVER_NOT_INITIALIZED, 5001, "the nvidia-fs module is not loaded")         \
    X(CU_FILE_DRIVER_VERSION_MISMATCH, 5004, "nvidia-fs and cuFile differ in version")    \
    X(CU_FILE_PLATFORM_NOT_SUPPORTED, 5007, "this platform lacks GPUDirect Storage")      \
    X(CU_FILE_IO_NOT_SUPPORTED, 5008, "this file system lacks GPUDirect Storage")         \
    X(CU_FILE_DEVICE_NOT_SUPPORTED, 5009, "this GPU lacks GPUDirect Storage")             \
    X(CU_FILE_DIO_NOT_SET, 5020, "the file system refuses direct I/O")                    \
    X(CU_FILE_PERMISSION_DENIED, 5025, "permission denied")                               \
    X(CU_FILE_IO_DISABLED, 5034, "cufile.json turns GPUDirect Storage off for this file") \
    X(CU_FILE_GPU_MEMORY_PINNING_FAILED, 5036, "the GPU's memory cannot be pinned")
