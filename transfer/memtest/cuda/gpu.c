#include "transfer/memtest/cuda/gpu.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "device/cuda/kernel.h"
#include "transfer/memtest/cuda/tile.h"

#include <stdlib.h>

/* At 8 TB/s a batch takes a millisecond, so the wait for its tally costs a few percent at most. */
#define CHUNK_BYTES ((uint64_t)1 << 30)
#define BATCH_BYTES (4 * CHUNK_BYTES)

extern const cuda_image memtest_kernels_image;

/* The threads add up their tallies in the GPU's memory. A kernel, rather than a copy, moves the sum
 * to pinned memory, so that a faulty copy engine cannot make good memory look bad. */
typedef struct cuda_sweeper {
    CUfunction sweep, publish;
    void *sum, *pinned;
    CUdeviceptr mapped; /* is `pinned`, as the GPU addresses it */
} cuda_sweeper;

static status gpu_open(sweeper *self) {
    cuda_sweeper *state = self->state = xcalloc(1, sizeof *state);
    device *gpu = self->queue->device;
    self->name = "16-byte streaming kernel";
    self->chunk_bytes = CHUNK_BYTES;
    self->batch_bytes = BATCH_BYTES;
    status outcome =
        cuda_kernel_find(gpu, &memtest_kernels_image, "memtest_sweep_span", &state->sweep);
    if (outcome == STATUS_OK)
        outcome = cuda_kernel_find(gpu, &memtest_kernels_image, "memtest_publish", &state->publish);
    if (outcome == STATUS_OK)
        outcome = gpu->ops->allocate(gpu, sizeof(memtest_tally), &state->sum);
    if (outcome == STATUS_OK)
        outcome = gpu->ops->allocate_host(gpu, sizeof(memtest_tally), &state->pinned);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuMemHostGetDevicePointer, &state->mapped, state->pinned, 0);
    if (outcome == STATUS_OK)
        outcome = gpu->ops->fill(self->queue, state->sum, 0, sizeof(memtest_tally));
    return outcome;
}

static status gpu_sweep(sweeper *self, const memtest_sweep *sweep, memtest_span span) {
    cuda_sweeper *state = self->state;
    memtest_sweep copy = *sweep;
    size_t tiles = size_divide_up(span.bytes / MEMTEST_UNIT_BYTES,
                                  MEMTEST_BLOCK_THREADS * MEMTEST_LOADS_IN_FLIGHT);
    void *arguments[] = {&span, &copy.expected, &copy.next, &copy.descending, &state->sum};
    return cuda_kernel_launch(self->queue, state->sweep, (unsigned)tiles, MEMTEST_BLOCK_THREADS,
                              arguments);
}

/* The host's copy is emptied first, so that an earlier tally cannot stand in for a lost one. */
static status gpu_collect(sweeper *self, memtest_tally *tally) {
    cuda_sweeper *state = self->state;
    memtest_tally *published = state->pinned;
    *published = (memtest_tally){0};
    status outcome = cuda_kernel_launch(self->queue, state->publish, 1, 1,
                                        (void *[]){&state->sum, &state->mapped});
    if (outcome == STATUS_OK)
        outcome = self->queue->device->ops->wait(self->queue);
    if (outcome == STATUS_OK)
        *tally = *published;
    return outcome;
}

static status gpu_close(sweeper *self) {
    cuda_sweeper *state = self->state;
    device *gpu = self->queue->device;
    status_keeper first = {0};
    /* This is released before the pinned memory, because releasing it waits for the kernels. */
    status_keep(&first, gpu->ops->release(gpu, state->sum));
    status_keep(&first, gpu->ops->release_host(gpu, state->pinned));
    free(state);
    return status_kept(&first);
}

const memtest_engine cuda_memtest_engine = {gpu_open, gpu_sweep, gpu_collect, gpu_close};
