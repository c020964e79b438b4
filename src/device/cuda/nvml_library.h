/* Loads NVML at run time, and finds its handle for a CUDA device. Any of these functions may hang
 * on a broken GPU, so the main thread calls none of them. */
#pragma once

#include "device/cuda/nvml_api.h"
#include "device/device.h"

extern nvml_calls nvml;

/* A call that an older driver lacks gives NV_NO_FUNCTION. */
#define NVML_CALL(call, ...) (nvml.call ? nvml.call(__VA_ARGS__) : NV_NO_FUNCTION)

/* Loads and starts NVML, once, and describes it. The caller frees the description. */
MUST_CHECK status nvml_library_probe(char **description);

typedef struct nvml_gpu {
    nvmlDevice_t board; /* the whole GPU, which has the sensors */
    nvmlDevice_t slice; /* the same handle, or that of a MIG slice */
    nvmlReturn_t error; /* why the search failed, if the error is known to concern this GPU */
} nvml_gpu;

/* Finds a GPU by its UUID, or else by its PCI address. It never uses the index, which
 * CUDA_VISIBLE_DEVICES changes. */
MUST_CHECK status nvml_gpu_find(const device *gpu, nvml_gpu *found);

/* Reads one of NVML's field values. It leaves `value` unchanged if it fails. */
nvmlReturn_t nvml_read_field(nvmlDevice_t board, unsigned id, double *value);
/* These two return NaN for a reading that is unavailable. `call` may be NULL. */
double nvml_number(nvmlReturn_t (*call)(nvmlDevice_t, unsigned *), nvmlDevice_t board);
double nvml_field(nvmlDevice_t board, unsigned id);
/* Turns a reading of 0 into NaN. Drivers and hypervisors give 0 for some readings that they
 * lack. */
double nvml_positive(double reading);
