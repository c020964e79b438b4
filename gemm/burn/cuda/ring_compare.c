#include "gemm/burn/cuda/ring_compare.h"

#include "device/cuda/kernel.h"

enum { BLOCK_THREADS = 256 };

extern const cuda_image ring_compare_image;

status cuda_ring_compare(stream *queue, const ring_span *span, ring_report *report) {
    CUfunction function = NULL;
    unsigned blocks = 0;
    status outcome =
        cuda_kernel_find(queue->device, &ring_compare_image, "ring_compare", &function);
    if (outcome == STATUS_OK)
        outcome = cuda_kernel_full_grid(queue->device, function, BLOCK_THREADS, &blocks);
    void *arguments[] = {(void *)span, &report};
    return outcome == STATUS_OK
               ? cuda_kernel_launch(queue, function, blocks, BLOCK_THREADS, arguments)
               : outcome;
}
