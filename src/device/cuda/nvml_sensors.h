/* Reads a GPU's sensors with NVML. */
#pragma once

#include "device/device.h"
#include "device/sensors_sample.h"

/* A reading that is unavailable is NaN, never 0. */
sensor_sample nvml_sample(const device *gpu);
