#include "device/cuda/kernel.h"

#include "base/alloc.h"
#include "thread/lock.h"

/* A slot holds one image's module on one GPU. Each has its own lock for loading, so that a hung GPU
 * does not block the others. */
typedef struct module_slot {
    const device *gpu;
    const cuda_image *image;
    pthread_mutex_t lock;
    CUmodule module;
    struct module_slot *next;
} module_slot;

static pthread_mutex_t slots_lock = PTHREAD_MUTEX_INITIALIZER;
static module_slot *slots;

static module_slot *slot_for(const device *gpu, const cuda_image *image) {
    lock_take(&slots_lock);
    module_slot *slot = slots;
    while (slot && (slot->gpu != gpu || slot->image != image))
        slot = slot->next;
    if (!slot) {
        slot = xmalloc(sizeof *slot);
        *slot = (module_slot){.gpu = gpu, .image = image, .next = slots};
        require_zero(pthread_mutex_init(&slot->lock, NULL), "pthread_mutex_init");
        slots = slot;
    }
    lock_drop(&slots_lock);
    return slot;
}

static bool image_was_rejected(CUresult code) {
    return code == CUDA_ERROR_INVALID_IMAGE || code == CUDA_ERROR_NO_BINARY_FOR_GPU ||
           code == CUDA_ERROR_INVALID_PTX || code == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
           code == CUDA_ERROR_JIT_COMPILER_NOT_FOUND || code == CUDA_ERROR_INVALID_SOURCE ||
           code == CUDA_ERROR_JIT_COMPILATION_DISABLED;
}

static status image_check(const device *gpu, CUresult code, const char *call) {
    status outcome = cuda_check(code, call);
    if (!image_was_rejected(code))
        return outcome;
    return fail(STATUS_FAILED,
                "%s; the driver (CUDA %s) rejects this build's kernels (CUDA %s): upgrade "
                "the driver, or rebuild with its version of the toolkit and "
                "-DGEMMBENCH_CUDA_ARCHS=%d",
                error_text(), cuda_format_version(cuda_driver_version()).text,
                cuda_format_version(CUDA_VERSION).text, gpu->capability);
}

/* Loads the machine code, or else the PTX. Machine code from a later major version of CUDA than the
 * driver's is never tried, because a driver that loads lazily might accept the module and then
 * refuse its kernels. */
static status slot_load(module_slot *self) {
    CUmodule module = NULL;
    CUresult code = cuda_driver_version() / 1000 >= CUDA_VERSION / 1000
                        ? cuda_driver.cuModuleLoadData(&module, self->image->fatbin)
                        : CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (image_was_rejected(code))
        code = cuda_driver.cuModuleLoadData(&module, self->image->ptx);
    if (code == CUDA_SUCCESS)
        self->module = module;
    return image_check(self->gpu, code, "cuModuleLoadData");
}

status cuda_kernel_find(device *gpu, const cuda_image *image, const char *name,
                        CUfunction *function) {
    status outcome = cuda_gpu_check_attached(gpu);
    if (outcome != STATUS_OK)
        return outcome;
    module_slot *slot = slot_for(gpu, image);
    lock_take(&slot->lock);
    if (!slot->module)
        outcome = slot_load(slot);
    lock_drop(&slot->lock);
    if (outcome != STATUS_OK)
        return outcome;
    /* With lazy loading, the driver may first look at the code here. */
    return image_check(gpu, cuda_driver.cuModuleGetFunction(function, slot->module, name),
                       "cuModuleGetFunction");
}

status cuda_kernel_full_grid(const device *gpu, CUfunction function, unsigned threads,
                             unsigned *blocks) {
    int per_unit = 0;
    status outcome = CUDA_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &per_unit, function,
                               (int)threads, 0);
    if (outcome != STATUS_OK)
        return outcome;
    if (per_unit < 1)
        return fail(STATUS_UNSUPPORTED, "%s cannot run this kernel in blocks of %u threads",
                    gpu->id, threads);
    *blocks = (unsigned)(per_unit * gpu->units);
    return STATUS_OK;
}

status cuda_kernel_launch(stream *queue, CUfunction function, unsigned blocks, unsigned threads,
                          void **arguments) {
    return CUDA_CALL(cuLaunchKernel, function, blocks, 1, 1, threads, 1, 1, 0,
                     cuda_stream_handle(queue), arguments, NULL);
}

status cuda_kernel_launch_over(stream *queue, const cuda_image *image, const char *name,
                               uint64_t items, void **arguments) {
    enum { BLOCK_THREADS = 256 };
    CUfunction function = NULL;
    unsigned blocks = 0;
    status outcome = cuda_kernel_find(queue->device, image, name, &function);
    if (outcome == STATUS_OK)
        outcome = cuda_kernel_full_grid(queue->device, function, BLOCK_THREADS, &blocks);
    if (outcome != STATUS_OK)
        return outcome;
    uint64_t needed = items / BLOCK_THREADS + 1;
    return cuda_kernel_launch(queue, function, needed < blocks ? (unsigned)needed : blocks,
                              BLOCK_THREADS, arguments);
}
