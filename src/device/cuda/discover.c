#include "device/cuda/discover.h"

#include "base/alloc.h"
#include "device/cpu/cpu.h"
#include "device/cuda/gpu.h"
#include "device/models.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static void gpu_set_uuid(device *gpu, const CUuuid *uuid) {
    char *to = gpu->uuid + sprintf(gpu->uuid, "%s", model_is_slice(gpu->name) ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        to += sprintf(to, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid->bytes[i]);
    }
}

static status gpu_read_identity(device *gpu) {
    CUdevice handle = cuda_gpu_handle(gpu);
    CUuuid uuid;
    status outcome = CUDA_CALL(cuDeviceGetName, gpu->name, (int)sizeof gpu->name - 1, handle);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuDeviceGetUuid, &uuid, handle);
    if (outcome != STATUS_OK)
        return outcome;
    gpu_set_uuid(gpu, &uuid);
    outcome = CUDA_CALL(cuDeviceGetPCIBusId, gpu->pci, (int)sizeof gpu->pci - 1, handle);
    for (char *at = gpu->pci; *at; at++)
        *at = (char)tolower((unsigned char)*at); /* sysfs spells addresses in lower case. */
    return outcome;
}

static status gpu_read_hardware(device *gpu) {
    int major = 0, minor = 0, cache_bytes = 0, clock_khz = 0, memory_khz = 0, bus_bits = 0;
    int integrated = 0;
    const struct {
        CUdevice_attribute name;
        int *value;
    } attributes[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &gpu->units},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, &cache_bytes},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, &clock_khz},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, &memory_khz},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, &bus_bits},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, &integrated},
    };
    CUdevice handle = cuda_gpu_handle(gpu);
    size_t memory_bytes = 0;
    status outcome = CUDA_CALL(cuDeviceTotalMem, &memory_bytes, handle);
    for (size_t i = 0; i < COUNT_OF(attributes) && outcome == STATUS_OK; i++)
        outcome = CUDA_CALL(cuDeviceGetAttribute, attributes[i].value, attributes[i].name, handle);
    if (outcome != STATUS_OK)
        return outcome;
    gpu->memory_bytes = memory_bytes;
    gpu->uses_host_memory = integrated;
    gpu->cache_bytes = (uint64_t)cache_bytes;
    gpu->capability = 10 * major + minor;
    gpu->clock_mhz = clock_khz > 0 ? clock_khz / 1e3 : NAN;
    /* A MIG slice reports its own share of the bus: 640 bits of 5120 for an H100's 1g.10gb, in
     * XLA's h100_sxm_mig.txtpb. */
    const gpu_model *known = model_of(gpu->name);
    double transfers_per_cycle = known && known->reports_memory_rate ? 1 : 2;
    bool bus_is_known = memory_khz > 0 && bus_bits > 0;
    gpu->peak_gbs = bus_is_known ? transfers_per_cycle * memory_khz * bus_bits / 8 / 1e6 : NAN;
    return STATUS_OK;
}

static void gpu_add_facts(device *gpu) {
    props_set_text(gpu->facts, KEY_CUDA_DRIVER, cuda_format_version(cuda_driver_version()).text);
    props_set_bool(gpu->facts, KEY_MIG, model_is_slice(gpu->name));
    gpu_spec spec = device_spec(gpu);
    props_set_real(gpu->facts, "tensor_clock_mhz", gpu_spec_tensor_mhz(&spec));
}

static device *gpu_discover(int ordinal, bool blocking_sync) {
    CUdevice handle = 0;
    status outcome = CUDA_CALL(cuDeviceGet, &handle, ordinal);
    device *gpu = cuda_gpu_create(handle, blocking_sync);
    gpu->ordinal = ordinal;
    if (outcome == STATUS_OK)
        outcome = gpu_read_identity(gpu);
    if (outcome == STATUS_OK)
        outcome = gpu_read_hardware(gpu);
    if (outcome != STATUS_OK)
        gpu->fault = xstrdup(error_text());
    if (!gpu->name[0])
        snprintf(gpu->name, sizeof gpu->name, "unknown GPU");
    gpu_add_facts(gpu);
    return gpu;
}

status cuda_discover(device_list *gpus) {
    int count = 0;
    status outcome = cuda_driver_start();
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuDeviceGetCount, &count);
    if (outcome != STATUS_OK)
        return outcome;
    if (count == 0)
        return fail(STATUS_UNSUPPORTED, "the NVIDIA driver sees no GPU");
    /* With more GPUs than cores, threads that spin while they wait would use up the CPU quota. The
     * GPUs would then sit idle and cool down until the quota's next period. */
    bool blocking_sync = count > cpu_device()->units;
    for (int ordinal = 0; ordinal < count; ordinal++)
        device_list_add(gpus, gpu_discover(ordinal, blocking_sync));
    return STATUS_OK;
}
