/* A kernel that lasts a given time by the GPU's own clock. */
#pragma once

#include "device/device.h"

MUST_CHECK status cuda_spin_find(device *gpu, void **function);
MUST_CHECK status cuda_spin_launch(stream *queue, void *function, double seconds);
