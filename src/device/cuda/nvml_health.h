/* Implements device/health.h for an NVIDIA GPU, with NVML. */
#pragma once

#include "device/health.h"

health_watch *nvml_health_start(const device *gpu);
json_t *nvml_health_poll(health_watch *watch, bool with_counters);
json_t *nvml_health_stop(health_watch *watch);
