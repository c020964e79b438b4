#include "device/cuda/nvml_sensors.h"

#include "device/cuda/cuda_vendor.h"
#include "device/cuda/nvml_library.h"
#include "device/host/pcie_path.h"

#include <math.h>

#define TEXT_CAPACITY 96

/* Drivers and hypervisors give 0 for some readings that they do not have. */
static double positive(double reading) {
    return reading > 0 ? reading : NAN;
}

static json_t *whole(double reading) {
    return isnan(reading) ? json_null() : json_integer((json_int_t)reading);
}

static json_t *read_text(nvmlReturn_t (*call)(nvmlDevice_t, char *, unsigned), nvmlDevice_t board) {
    char text[TEXT_CAPACITY] = "";
    bool known = call && call(board, text, sizeof text - 1) == NV_SUCCESS && *text;
    return value_text(known ? text : NULL);
}

/* NVML's widest link should be capped by the slot, but is often just the card's. */
static void identify_path(device *gpu, double widest, bool in_guest) {
    pcie_path path = pcie_path_read("", gpu->pci, NVIDIA_PCI_ID);
    if (in_guest) /* /proc/cpuinfo says so only on x86 */
        path = (pcie_path){path.card_width, NAN, NAN, NAN, true};
    props_set(gpu->facts, KEY_PCIE_CARD_WIDTH, whole(path.card_width));
    props_set(gpu->facts, KEY_PCIE_MAX_WIDTH,
              whole(path.slot_width < widest ? path.slot_width : widest));
    props_set(gpu->facts, KEY_PCIE_ROOT_GEN, whole(path.root_generation));
    props_set(gpu->facts, KEY_PCIE_ROOT_WIDTH, whole(path.root_width));
    props_set_bool(gpu->facts, KEY_PCIE_PATH_HIDDEN, path.hidden);
}

void nvml_identify(device *gpu) {
    nvml_gpu found;
    bool readable = nvml_gpu_find(gpu, &found) == STATUS_OK;
    const nvml_calls none = {0}, *calls = readable ? &nvml : &none;
    nvmlDevice_t board = found.board;
    json_t *facts = gpu->facts;
    char version[TEXT_CAPACITY] = "";
    bool known = calls->nvmlSystemGetDriverVersion &&
                 calls->nvmlSystemGetDriverVersion(version, sizeof version - 1) == NV_SUCCESS;
    props_set_text(facts, KEY_DRIVER, known ? version : NULL);
    props_set(facts, "serial", read_text(calls->nvmlDeviceGetSerial, board));
    props_set(facts, "part_number", read_text(calls->nvmlDeviceGetBoardPartNumber, board));
    props_set(facts, KEY_MODULE_ID, whole(nvml_number(calls->nvmlDeviceGetModuleId, board)));
    props_set(facts, KEY_VBIOS, read_text(calls->nvmlDeviceGetVbiosVersion, board));
    props_set_real(facts, KEY_POWER_LIMIT_W,
                   positive(nvml_number(calls->nvmlDeviceGetEnforcedPowerLimit, board)) / 1e3);
    props_set_real(facts, KEY_DEFAULT_POWER_LIMIT_W,
                   positive(nvml_number(calls->nvmlDeviceGetPowerManagementDefaultLimit, board)) /
                       1e3);
    bool c2c = readable && nvml_field(board, NV_FIELD_C2C_LINKS) > 0;
    props_set_text(facts, KEY_HOST_LINK, c2c ? "c2c" : readable ? "pcie" : NULL);
    props_set(facts, KEY_PCIE_CARD_GEN,
              whole(positive(nvml_number(calls->nvmlDeviceGetGpuMaxPcieLinkGeneration, board))));
    props_set(facts, KEY_PCIE_MAX_GEN,
              whole(positive(nvml_number(calls->nvmlDeviceGetMaxPcieLinkGeneration, board))));
    double mode = nvml_number(calls->nvmlDeviceGetVirtualizationMode, board);
    const char *guest = mode == NV_PASSTHROUGH ? "passthrough" : mode == NV_VGPU ? "vgpu" : NULL;
    props_set_text(facts, KEY_VIRTUALIZATION, guest || isnan(mode) ? guest : "none");
    identify_path(gpu, positive(nvml_number(calls->nvmlDeviceGetMaxPcieLinkWidth, board)),
                  guest != NULL);
}

static double read_clock(nvmlDevice_t board, nvmlClockType_t type) {
    unsigned mhz = 0;
    return NVML_CALL(nvmlDeviceGetClockInfo, board, type, &mhz) == NV_SUCCESS ? positive(mhz) : NAN;
}

/* The plain call averages over the last second, which a short case does not fill. */
static double read_power(nvmlDevice_t board) {
    double milliwatts = positive(nvml_field(board, NV_FIELD_POWER_INSTANT));
    if (isnan(milliwatts))
        milliwatts = positive(nvml_number(nvml.nvmlDeviceGetPowerUsage, board));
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
        positive(nvml_number(nvml.nvmlDeviceGetCurrPcieLinkGeneration, board));
    values[SENSOR_PCIE_WIDTH] = positive(nvml_number(nvml.nvmlDeviceGetCurrPcieLinkWidth, board));
    values[SENSOR_MEMORY_CLOCK] = read_clock(board, NV_CLOCK_MEMORY);
    values[SENSOR_TEMPERATURE] = read_temperature(board);
    values[SENSOR_MEMORY_TEMPERATURE] = positive(nvml_field(board, NV_FIELD_MEMORY_TEMPERATURE));
    return sample;
}
