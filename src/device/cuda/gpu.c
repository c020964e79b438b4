#include "device/cuda/gpu.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "thread/lock.h"
#include "thread/topology.h"

#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef struct cuda_gpu {
    CUdevice handle;
    bool blocking_sync;
    /* Each GPU has its own lock, so that one that hangs while it starts does not block the
     * others. */
    pthread_mutex_t lock;
    CUcontext context;
} cuda_gpu;

typedef struct cuda_stream {
    stream base;
    CUstream handle;
    CUevent start, stop;
} cuda_stream;

CUdevice cuda_gpu_handle(const device *gpu) {
    return ((const cuda_gpu *)gpu->state)->handle;
}

static bool uses_blocking_sync(const device *gpu) {
    return ((const cuda_gpu *)gpu->state)->blocking_sync;
}

CUstream cuda_stream_handle(const stream *queue) {
    return ((const cuda_stream *)queue)->handle;
}

status cuda_gpu_context(device *gpu, CUcontext *context) {
    cuda_gpu *self = gpu->state;
    lock_take(&self->lock);
    CUcontext retained = self->context;
    status outcome =
        retained ? STATUS_OK : CUDA_CALL(cuDevicePrimaryCtxRetain, &retained, self->handle);
    if (outcome == STATUS_OK)
        *context = self->context = retained;
    lock_drop(&self->lock);
    return outcome;
}

/* The driver acts on whichever context is current, so a mistake would measure the wrong GPU. */
status cuda_gpu_check_attached(device *gpu) {
    CUcontext own = NULL, current = NULL;
    status outcome = cuda_gpu_context(gpu, &own);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuCtxGetCurrent, &current);
    if (outcome == STATUS_OK && current != own)
        return fail(STATUS_FAILED, "the thread is not attached to %s", gpu->id);
    return outcome;
}

static status gpu_attach(device *self) {
    CUcontext context = NULL;
    status outcome = cuda_gpu_context(self, &context);
    return outcome == STATUS_OK ? CUDA_CALL(cuCtxSetCurrent, context) : outcome;
}

static status gpu_free_memory(device *self, uint64_t *bytes) {
    size_t available = 0, total = 0;
    status outcome = cuda_gpu_check_attached(self);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuMemGetInfo, &available, &total);
    if (outcome == STATUS_OK)
        *bytes = available;
    return outcome;
}

static status gpu_try_allocate(device *self, size_t bytes, void **memory) {
    status outcome = cuda_gpu_check_attached(self);
    if (outcome != STATUS_OK)
        return outcome;
    CUdeviceptr address = 0;
    CUresult code = cuda_driver.cuMemAlloc(&address, bytes ? bytes : 1);
    outcome = cuda_check(code, "cuMemAlloc");
    if (outcome == STATUS_OK)
        *memory = (void *)(uintptr_t)address;
    return code == CUDA_ERROR_OUT_OF_MEMORY ? STATUS_TOO_LARGE : outcome;
}

static status gpu_allocate(device *self, size_t bytes, void **memory) {
    return gpu_try_allocate(self, bytes, memory) == STATUS_OK ? STATUS_OK : STATUS_FAILED;
}

static status gpu_release(device *self, void *memory) {
    (void)self;
    return memory ? CUDA_CALL(cuMemFree, cuda_address(memory)) : STATUS_OK;
}

/* The driver allocates and pins pages in one call, so only the thread's memory policy can choose
 * their NUMA node. A policy that the user has set, as with numactl, is left alone. Returns whether
 * the policy was changed. */
static bool policy_prefer_node(int node) {
    enum { WORD_BITS = 8 * sizeof(unsigned long), MAX_NODES = 1024 };
    unsigned long nodes[MAX_NODES / WORD_BITS] = {0};
    int mode = -1;
    if (node < 0 || node >= MAX_NODES || syscall(SYS_get_mempolicy, &mode, NULL, 0UL, NULL, 0UL) ||
        mode != MPOL_DEFAULT)
        return false;
    nodes[node / WORD_BITS] = 1UL << (node % WORD_BITS);
    return syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, MAX_NODES + 1UL) == 0;
}

static status gpu_allocate_host(device *self, size_t bytes, void **memory) {
    /* Small blocks share a page unless they are a whole number of pages long. */
    size_t padded = size_round_up(size_max(bytes, 1), (size_t)sysconf(_SC_PAGESIZE));
    void *block = NULL;
    bool policy_changed = policy_prefer_node(topology_pci_node(self->pci));
    status outcome = CUDA_CALL(cuMemHostAlloc, &block, padded,
                               CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    if (policy_changed)
        require_zero((int)syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0UL), "set_mempolicy");
    if (outcome == STATUS_OK)
        *memory = block;
    return outcome;
}

static status gpu_release_host(device *self, void *memory) {
    (void)self;
    return memory ? CUDA_CALL(cuMemFreeHost, memory) : STATUS_OK;
}

/* Destroys the stream and its events. If `outcome` is already an error, that is the one
 * returned. */
static status stream_destroy(cuda_stream *self, status outcome) {
    status_keeper keeper = {0};
    status_keep(&keeper, outcome);
    if (self->stop)
        status_keep(&keeper, CUDA_CALL(cuEventDestroy, self->stop));
    if (self->start)
        status_keep(&keeper, CUDA_CALL(cuEventDestroy, self->start));
    if (self->handle)
        status_keep(&keeper, CUDA_CALL(cuStreamDestroy, self->handle));
    free(self);
    return status_kept(&keeper);
}

static status gpu_open_stream(device *self, stream **queue) {
    cuda_stream *opened = xcalloc(1, sizeof *opened);
    opened->base.device = self;
    status outcome = cuda_gpu_check_attached(self);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuStreamCreate, &opened->handle, CU_STREAM_NON_BLOCKING);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventCreate, &opened->start, CU_EVENT_DEFAULT);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventCreate, &opened->stop,
                            uses_blocking_sync(self) ? CU_EVENT_BLOCKING_SYNC : CU_EVENT_DEFAULT);
    if (outcome != STATUS_OK)
        return stream_destroy(opened, outcome);
    *queue = &opened->base;
    return STATUS_OK;
}

static status gpu_close_stream(stream *queue) {
    return queue ? stream_destroy((cuda_stream *)queue, STATUS_OK) : STATUS_OK;
}

static status gpu_upload(stream *queue, void *to, const void *host, size_t bytes) {
    return CUDA_CALL(cuMemcpyHtoDAsync, cuda_address(to), host, bytes, cuda_stream_handle(queue));
}

static status gpu_download(stream *queue, void *host, const void *from, size_t bytes) {
    return CUDA_CALL(cuMemcpyDtoHAsync, host, cuda_address(from), bytes, cuda_stream_handle(queue));
}

static status gpu_copy(stream *queue, void *to, const void *from, size_t bytes) {
    return CUDA_CALL(cuMemcpyDtoDAsync, cuda_address(to), cuda_address(from), bytes,
                     cuda_stream_handle(queue));
}

static status gpu_fill(stream *queue, void *to, unsigned char byte, size_t bytes) {
    return CUDA_CALL(cuMemsetD8Async, cuda_address(to), byte, bytes, cuda_stream_handle(queue));
}

static status gpu_wait(stream *queue) {
    return CUDA_CALL(cuStreamSynchronize, cuda_stream_handle(queue));
}

static status gpu_start_timer(stream *queue) {
    cuda_stream *self = (cuda_stream *)queue;
    return CUDA_CALL(cuEventRecord, self->start, self->handle);
}

/* This waits for the stream to detect a failed kernel, which cuEventElapsedTime may not report. */
static status gpu_stop_timer(stream *queue, double *seconds) {
    cuda_stream *self = (cuda_stream *)queue;
    float milliseconds = 0;
    status outcome = CUDA_CALL(cuEventRecord, self->stop, self->handle);
    if (outcome == STATUS_OK && uses_blocking_sync(queue->device))
        outcome = CUDA_CALL(cuEventSynchronize, self->stop);
    if (outcome == STATUS_OK)
        outcome = gpu_wait(queue);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventElapsedTime, &milliseconds, self->start, self->stop);
    if (outcome == STATUS_OK)
        *seconds = milliseconds * 1e-3;
    return outcome;
}

static double gpu_peak_gflops(device *self, dtype type, int threads) {
    (void)threads;
    gpu_spec spec = device_spec(self);
    return gpu_spec_peak(&spec, type);
}

static const device_ops gpu_ops = {
    .attach = gpu_attach,
    .free_memory = gpu_free_memory,
    .allocate = gpu_allocate,
    .try_allocate = gpu_try_allocate,
    .release = gpu_release,
    .allocate_host = gpu_allocate_host,
    .release_host = gpu_release_host,
    .open_stream = gpu_open_stream,
    .close_stream = gpu_close_stream,
    .upload = gpu_upload,
    .download = gpu_download,
    .copy = gpu_copy,
    .fill = gpu_fill,
    .wait = gpu_wait,
    .start_timer = gpu_start_timer,
    .stop_timer = gpu_stop_timer,
    .peak_gflops = gpu_peak_gflops,
};

device *cuda_gpu_create(CUdevice handle, bool blocking_sync) {
    cuda_gpu *self = xcalloc(1, sizeof *self);
    self->handle = handle;
    self->blocking_sync = blocking_sync;
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    device *gpu = device_create(VENDOR_CUDA, &gpu_ops);
    gpu->state = self;
    return gpu;
}
