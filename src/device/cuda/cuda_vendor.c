#include "device/cuda/cuda_vendor.h"

#include "device/cuda/discover.h"
#include "device/cuda/driver.h"
#include "device/cuda/nvml_health.h"
#include "device/cuda/nvml_identity.h"
#include "device/cuda/nvml_library.h"
#include "device/cuda/nvml_sensors.h"

static sensor_sample read_sensors(const device *gpu, void *history) {
    (void)history;
    return nvml_sample(gpu);
}

static char *describe_driver(void) {
    return xformat("CUDA %s, %s", cuda_format_version(cuda_driver_version()).text,
                   cuda_driver_path());
}

const vendor_ops cuda_vendor_ops = {
    .identify = nvml_identify,
    .read_sensors = read_sensors,
    .sensor_library = {.name = "NVML", .probe = nvml_library_probe},
    .start_health = nvml_health_start,
    .poll_health = nvml_health_poll,
    .stop_health = nvml_health_stop,
    .discover = cuda_discover,
    .describe_driver = describe_driver,
};
