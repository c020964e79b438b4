#include "transfer/lead_in.h"

#include "base/alloc.h"
#include "transfer/timer/cuda/spin.h"

#define LEAD_IN_SECONDS 100e-6

static const struct spinner {
    status (*find)(device *gpu, void **kernel);
    status (*launch)(stream *queue, void *kernel, double seconds);
} spinners[] = {
    [VENDOR_CPU] = {NULL, NULL},
    [VENDOR_CUDA] = {IF_CUDA(cuda_spin_find), IF_CUDA(cuda_spin_launch)},
};
REQUIRE_EVERY_VENDOR(spinners);

status lead_in_queue(stream *queue) {
    const struct spinner *own = &spinners[queue->device->vendor];
    if (!own->find)
        return STATUS_OK;
    void *kernel = NULL;
    status outcome = own->find(queue->device, &kernel);
    return outcome == STATUS_OK ? own->launch(queue, kernel, LEAD_IN_SECONDS) : outcome;
}
