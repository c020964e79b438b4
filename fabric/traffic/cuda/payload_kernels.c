#include "fabric/traffic/cuda/payload_kernels.h"

#include "device/cuda/kernel.h"

extern const cuda_image payload_kernels_image;

status cuda_payload_write(stream *queue, payload_span span) {
    return cuda_kernel_launch_over(queue, &payload_kernels_image, "payload_fill",
                                   payload_elements(span), (void *[]){&span});
}

status cuda_payload_check(stream *queue, payload_span span, payload_tally *tally) {
    return cuda_kernel_launch_over(queue, &payload_kernels_image, "payload_compare",
                                   payload_elements(span), (void *[]){&span, &tally});
}
