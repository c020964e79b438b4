#include "device/cuda/nvml_library.h"

#include "base/library.h"
#include "thread/lock.h"

#include <math.h>

#define REMEMBERED_GPUS 256

nvml_calls nvml;
static status_keeper start_outcome;

static const library_symbol symbols[] = {
#define NVML_SYMBOL(call, ...) {#call, offsetof(nvml_calls, call), true},
    NVML_CALLS(NVML_SYMBOL)
#undef NVML_SYMBOL
};

static status load(void) {
    void *handle = NULL;
    if (library_open((const char *const[]){"libnvidia-ml.so.1", NULL}, &handle) != STATUS_OK)
        return fail(STATUS_FAILED,
                    "%s; NVML comes with the NVIDIA driver, and a container needs "
                    "NVIDIA_DRIVER_CAPABILITIES=compute,utility",
                    error_text());
    status outcome = library_bind(handle, "NVML", symbols, COUNT_OF(symbols), &nvml);
    if (outcome != STATUS_OK)
        return outcome;
    nvmlReturn_t code = nvml.nvmlInit_v2 ? nvml.nvmlInit_v2() : NV_NO_FUNCTION;
    if (code == NV_SUCCESS)
        return STATUS_OK;
    return fail(STATUS_FAILED, "nvmlInit_v2: error %u%s", code,
                code == NV_NO_DRIVER  ? ": the driver is not loaded, or this NVML is a stub"
                : code == NV_MISMATCH ? ": NVML and the kernel module differ in version; reboot"
                                      : "");
}

static void load_once(void) {
    status_keep(&start_outcome, load());
}

static status start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    require_zero(pthread_once(&once, load_once), "pthread_once");
    return status_kept(&start_outcome);
}

status nvml_library_probe(char **description) {
    status outcome = start();
    if (outcome != STATUS_OK)
        return outcome;
    char version[96] = "";
    bool known = NVML_CALL(nvmlSystemGetDriverVersion, version, sizeof version - 1) == NV_SUCCESS;
    const char *path = library_path((const void *)nvml.nvmlInit_v2);
    *description = xformat("driver %s, %s", known ? version : "unknown", path ? path : "loaded");
    return STATUS_OK;
}

static nvmlReturn_t look_up(const device *gpu, nvml_gpu *found) {
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetHandleByUUID, gpu->uuid, &found->slice);
    found->board = found->slice;
    if (code == NV_SUCCESS && props_bool(gpu->facts, KEY_MIG))
        code = NVML_CALL(nvmlDeviceGetDeviceHandleFromMigDeviceHandle, found->slice, &found->board);
    if (code == NV_SUCCESS || !*gpu->pci)
        return code;
    /* A search by UUID can fail because another GPU is lost. Only an error from the search by
     * address is known to concern this GPU. */
    code = NVML_CALL(nvmlDeviceGetHandleByPciBusId_v2, gpu->pci, &found->board);
    found->slice = found->board;
    found->error = code;
    return code;
}

/* A search by UUID may open every GPU, so its result is cached. */
status nvml_gpu_find(const device *gpu, nvml_gpu *found) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static nvml_gpu known[REMEMBERED_GPUS];
    nvml_gpu *slot = gpu->ordinal < REMEMBERED_GPUS ? &known[gpu->ordinal] : NULL;
    lock_take(&lock);
    *found = slot ? *slot : (nvml_gpu){0};
    lock_drop(&lock);
    status outcome = start();
    if (outcome != STATUS_OK || found->board)
        return outcome;
    nvmlReturn_t code = look_up(gpu, found);
    if (code != NV_SUCCESS)
        return fail(STATUS_FAILED, "NVML does not find %s: error %u", gpu->uuid, code);
    lock_take(&lock);
    if (slot)
        *slot = *found;
    lock_drop(&lock);
    return STATUS_OK;
}

double nvml_number(nvmlReturn_t (*call)(nvmlDevice_t, unsigned *), nvmlDevice_t board) {
    unsigned value = 0;
    return call && call(board, &value) == NV_SUCCESS ? (double)value : NAN;
}

static double field_value(nvmlFieldValue_t field) {
    switch (field.valueType) {
    case NV_VALUE_DOUBLE:
        return field.value.dVal;
    case NV_VALUE_UINT:
        return field.value.uiVal;
    case NV_VALUE_ULONG:
        return (double)field.value.ulVal;
    case NV_VALUE_ULLONG:
        return (double)field.value.ullVal;
    case NV_VALUE_LLONG:
        return (double)field.value.sllVal;
    case NV_VALUE_INT:
        return field.value.siVal;
    case NV_VALUE_USHORT:
        return field.value.usVal;
    default:
        return NAN;
    }
}

nvmlReturn_t nvml_read_field(nvmlDevice_t board, unsigned id, double *value) {
    nvmlFieldValue_t field = {.fieldId = id};
    nvmlReturn_t code = NVML_CALL(nvmlDeviceGetFieldValues, board, 1, &field);
    code = code == NV_SUCCESS ? field.nvmlReturn : code;
    if (code == NV_SUCCESS)
        *value = field_value(field);
    return code;
}

double nvml_positive(double reading) {
    return reading > 0 ? reading : NAN;
}

double nvml_field(nvmlDevice_t board, unsigned id) {
    double value = NAN;
    return nvml_read_field(board, id, &value) == NV_SUCCESS ? value : NAN;
}
