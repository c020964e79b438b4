/* health_start and health_stop for a GPU, from NVML. */
#pragma once

#include "device/health.h"

health_watch *nvml_health_start(const device *gpu);
json_t *nvml_health_stop(health_watch *watch);
