#include "transfer/pattern/cuda/pattern_kernels.h"

#include "device/cuda/kernel.h"

extern const cuda_image pattern_kernels_image;

static status launch(stream *queue, const char *name, uint64_t items, void **arguments) {
    return cuda_kernel_launch_over(queue, &pattern_kernels_image, name, items, arguments);
}

status cuda_pattern_fill(stream *queue, pattern_span span) {
    status outcome = launch(queue, "pattern_write", span.bytes / 8, (void *[]){&span});
    return outcome == STATUS_OK ? queue->device->ops->wait(queue) : outcome;
}

/* The threads add up their tallies in the GPU's memory, where atomics are fast. A second kernel,
 * rather than a copy, stores the sum in pinned memory, so that a faulty copy engine cannot make
 * good data look bad. */
status cuda_pattern_check(stream *queue, pattern_span span, void *sum, pattern_tally *pinned) {
    const device_ops *ops = queue->device->ops;
    CUdeviceptr mapped = 0;
    *pinned = (pattern_tally){0};
    status outcome = CUDA_CALL(cuMemHostGetDevicePointer, &mapped, pinned, 0);
    if (outcome == STATUS_OK)
        outcome = ops->fill(queue, sum, 0, sizeof *pinned);
    if (outcome == STATUS_OK)
        outcome = launch(queue, "pattern_compare", span.bytes / 8, (void *[]){&span, &sum});
    if (outcome == STATUS_OK)
        outcome = launch(queue, "pattern_publish", 1, (void *[]){&sum, &mapped});
    return outcome == STATUS_OK ? ops->wait(queue) : outcome;
}
