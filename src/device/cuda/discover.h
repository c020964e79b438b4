/* Finds the GPUs that the CUDA driver offers. See `discover` in device/vendor.h. */
#pragma once

#include "device/device.h"

MUST_CHECK status cuda_discover(device_list *gpus);
