/* Finds the GPUs that the CUDA driver offers. Only the inventory calls this, and only once. */
#pragma once

#include "device/device.h"

/* STATUS_UNSUPPORTED where no driver is installed or it sees no GPU; STATUS_FAILED, with the cause
 * and its remedy, where it is broken. A GPU that cannot be queried is listed with its `fault`. */
MUST_CHECK status cuda_discover(device_list *gpus);
