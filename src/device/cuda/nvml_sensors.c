#include "device/cuda/nvml_sensors.h"

#include "device/cuda/nvml_library.h"

#include <math.h>

static double read_clock(nvmlDevice_t board, nvmlClockType_t type) {
    unsigned mhz = 0;
    return NVML_CALL(nvmlDeviceGetClockInfo, board, type, &mhz) == NV_SUCCESS ? nvml_positive(mhz)
                                                                              : NAN;
}

/* nvmlDeviceGetPowerUsage averages over the last second, which is longer than a short case, so it
 * is only the fallback. */
static double read_power(nvmlDevice_t board) {
    double milliwatts = nvml_positive(nvml_field(board, NV_FIELD_POWER_INSTANT));
    if (isnan(milliwatts))
        milliwatts = nvml_positive(nvml_number(nvml.nvmlDeviceGetPowerUsage, board));
    return milliwatts / 1e3;
}

static double read_temperature(nvmlDevice_t board) {
    nvmlTemperature_t reading = {NV_TEMPERATURE_V1, NV_TEMPERATURE_GPU, 0};
    if (NVML_CALL(nvmlDeviceGetTemperatureV, board, &reading) == NV_SUCCESS)
        return reading.temperature;
    unsigned degrees = 0;
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetTemperature, board, NV_TEMPERATURE_GPU, &degrees);
    return code == NV_SUCCESS ? (double)degrees : NAN;
}

static void read_throttle(nvmlDevice_t board, sensor_sample *sample) {
    static const unsigned bits[THROTTLE_COUNT] = {
        [THROTTLE_POWER_CAP] = NV_REASON_POWER_CAP,
        [THROTTLE_SW_THERMAL] = NV_REASON_SW_THERMAL,
        [THROTTLE_HW_THERMAL] = NV_REASON_HW_THERMAL,
        [THROTTLE_POWER_BRAKE] = NV_REASON_POWER_BRAKE,
        [THROTTLE_HW_SLOWDOWN] = NV_REASON_HW_SLOWDOWN,
        [THROTTLE_CLOCK_SETTING] = NV_REASON_CLOCK_SETTING,
    };
    unsigned long long reasons = 0;
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetCurrentClocksEventReasons, board, &reasons);
    if (code == NV_NO_FUNCTION)
        code = NVML_CALL(nvmlDeviceGetCurrentClocksThrottleReasons, board, &reasons);
    sample->knows_throttle = code == NV_SUCCESS;
    for (throttle reason = 0; reason < THROTTLE_COUNT; reason++)
        sample->throttled[reason] = sample->knows_throttle && (reasons & bits[reason]);
}

sensor_sample nvml_sample(const device *gpu) {
    sensor_sample sample = sensor_sample_unknown();
    nvml_gpu found;
    if (nvml_gpu_find(gpu, &found) != STATUS_OK)
        return sample;
    nvmlDevice_t board = found.board;
    double *values = sample.values;
    read_throttle(board, &sample);
    values[SENSOR_CLOCK] = read_clock(board, NV_CLOCK_SM);
    values[SENSOR_POWER] = read_power(board);
    values[SENSOR_PCIE_GEN] =
        nvml_positive(nvml_number(nvml.nvmlDeviceGetCurrPcieLinkGeneration, board));
    values[SENSOR_PCIE_WIDTH] =
        nvml_positive(nvml_number(nvml.nvmlDeviceGetCurrPcieLinkWidth, board));
    values[SENSOR_MEMORY_CLOCK] = read_clock(board, NV_CLOCK_MEMORY);
    values[SENSOR_TEMPERATURE] = read_temperature(board);
    values[SENSOR_MEMORY_TEMPERATURE] =
        nvml_positive(nvml_field(board, NV_FIELD_MEMORY_TEMPERATURE));
    return sample;
}
