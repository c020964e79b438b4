#include "transfer/timer/cuda/spin.h"

#include "device/cuda/kernel.h"

#include <math.h>

extern const cuda_image probe_kernels_image;

status cuda_spin_find(device *gpu, void **function) {
    CUfunction found = NULL;
    status outcome = cuda_kernel_find(gpu, &probe_kernels_image, "timer_spin", &found);
    if (outcome == STATUS_OK)
        *function = found;
    return outcome;
}

status cuda_spin_launch(stream *queue, void *function, double seconds) {
    uint64_t nanoseconds = (uint64_t)llround(seconds * 1e9);
    return cuda_kernel_launch(queue, function, 1, 1, (void *[]){&nanoseconds});
}
