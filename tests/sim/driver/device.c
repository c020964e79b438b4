/* What the driver says of its devices. */
#include "driver/driver.h"

#include <stdio.h>

CUresult cuDeviceGetCount(int *count) {
    SIM_LOCKED;
    CUresult error = driver_enter(__func__);
    if (error)
        return error;
    for (*count = 0; gpu_from_ordinal(*count);)
        ++*count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    SIM_LOCKED;
    gpu *self;
    CUresult error = driver_enter_device(__func__, ordinal, &self);
    if (!error)
        *device = ordinal;
    return error;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    SIM_LOCKED;
    gpu *self;
    CUresult error = driver_enter_device(__func__, device, &self);
    if (!error)
        gpu_name(self, gpu_flag(self, "mig"), name, (size_t)size);
    return error;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device) {
    SIM_LOCKED;
    gpu *self;
    CUresult error = driver_enter_device(__func__, device, &self);
    if (!error)
        gpu_uuid(self, gpu_flag(self, "mig"), (unsigned char *)uuid->bytes);
    return error;
}

CUresult cuDeviceGetPCIBusId(char *text, int size, CUdevice device) {
    SIM_LOCKED;
    gpu *self;
    CUresult error = driver_enter_device(__func__, device, &self);
    if (!error)
        snprintf(text, (size_t)size, "0000:%02X:00.0", (unsigned)gpu_pci_bus(self));
    return error;
}

CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device) {
    SIM_LOCKED;
    gpu *self;
    CUresult error = driver_enter_device(__func__, device, &self);
    if (!error)
        *bytes = gpu_total_bytes(self);
    return error;
}

static double attribute_value(const gpu *self, CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
        return gpu_number(self, "sms");
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
        return gpu_number(self, "max_clock_mhz") * 1000;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
        return gpu_number(self, "memory_clock_mhz") * 1000;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
        return gpu_number(self, "bus_bits");
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
        return gpu_number(self, "l2_kib") * 1024;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return gpu_number(self, "cc") / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        return (int)gpu_number(self, "cc") % 10;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID:
        return gpu_pci_bus(self);
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
        return gpu_flag(self, "integrated");
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
        return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
        return UINT16_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
        return INT32_MAX;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
        return 2048;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
        return 32;
    case CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT:
        return 3;
    case CU_DEVICE_ATTRIBUTE_ECC_ENABLED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
    case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_SUPPORTED:
        return 1;
    case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
    case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT:
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS:
    case CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES:
    case CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED:
        return 0;
    default:
        sim_violation("cuDeviceGetAttribute: attribute %d is not simulated", attribute);
    }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    SIM_LOCKED;
    gpu *self;
    CUresult error = driver_enter_device(__func__, device, &self);
    if (!error)
        *value = (int)attribute_value(self, attribute);
    return error;
}

bool peer_is_reachable(const gpu *from, const gpu *to) {
    return from != to && !gpu_flag(from, "mig") && !gpu_flag(to, "mig") &&
           !list_has_number(gpu_value(from, "no_peer"), to->index) &&
           !list_has_number(gpu_value(to, "no_peer"), from->index);
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer) {
    SIM_LOCKED;
    gpu *self, *other = gpu_from_ordinal(peer);
    CUresult error = driver_enter_device(__func__, device, &self);
    if (error || !other)
        return error ? error : CUDA_ERROR_INVALID_DEVICE;
    *can = peer_is_reachable(self, other);
    return CUDA_SUCCESS;
}
