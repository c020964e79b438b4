/* Allocating device memory, and pinning the host's. */
#include "driver/driver.h"

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes) {
    SIM_LOCKED;
    CUresult error = driver_enter_context(__func__);
    if (error)
        return error;
    *free_bytes = gpu_free_bytes(gpu_current());
    *total_bytes = gpu_total_bytes(gpu_current());
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    SIM_LOCKED;
    CUresult error = driver_enter_blocking(__func__);
    if (error || !bytes)
        return error ? error : CUDA_ERROR_INVALID_VALUE;
    gpu *owner = gpu_current();
    double largest = gpu_number(owner, "largest_allocation_mib") * (1 << 20);
    bool fits = bytes <= gpu_free_bytes(owner) && !gpu_flag(owner, "out_of_memory") &&
                (largest == 0 || (double)bytes <= largest);
    const block *made = fits ? memory_allocate(owner, bytes) : NULL;
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *address = made->address;
    return CUDA_SUCCESS;
}

static CUresult release(uint64_t address, object_kind kind, bool registered, const char *call) {
    CUresult error = driver_enter_blocking(call);
    if (error || !address)
        return error;
    block *found = memory_find(address);
    if (!found || found->address != address || found->header.kind != kind ||
        found->registered != registered)
        sim_violation("%s: not the start of a live allocation of that kind", call);
    gpu *owner = found->header.owner;
    error = queue_wait_all(owner);
    if (!error && owner != gpu_current())
        error = queue_wait_all(gpu_current());
    if (!error)
        memory_release(found);
    return error;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    SIM_LOCKED;
    return release(address, OBJECT_MEMORY, false, __func__);
}

static CUresult allocate_pinned(void **host, size_t bytes, const char *call) {
    CUresult error = driver_enter_blocking(call);
    if (error || !bytes)
        return error ? error : CUDA_ERROR_INVALID_VALUE;
    const block *made = memory_allocate_pinned(gpu_current(), bytes);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *host = made->data;
    return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **host, size_t bytes, unsigned flags) {
    SIM_LOCKED;
    if (flags > 7)
        sim_violation("%s: unknown flags", __func__);
    return allocate_pinned(host, bytes, __func__);
}

CUresult cuMemAllocHost_v2(void **host, size_t bytes) {
    SIM_LOCKED;
    return allocate_pinned(host, bytes, __func__);
}

CUresult cuMemFreeHost(void *host) {
    SIM_LOCKED;
    return release((uintptr_t)host, OBJECT_PINNED, false, __func__);
}

CUresult cuMemHostRegister_v2(void *host, size_t bytes, unsigned flags) {
    SIM_LOCKED;
    CUresult error = driver_enter_blocking(__func__);
    if (error)
        return error;
    if (!host || !bytes || flags > 15 || memory_is_device((uintptr_t)host))
        return CUDA_ERROR_INVALID_VALUE;
    if (memory_find((uintptr_t)host) || memory_find((uintptr_t)host + bytes - 1))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    memory_register(gpu_current(), host, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *host) {
    SIM_LOCKED;
    return release((uintptr_t)host, OBJECT_PINNED, true, __func__);
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *host, unsigned flags) {
    SIM_LOCKED;
    CUresult error = driver_enter_context(__func__);
    if (error)
        return error;
    if (flags || memory_is_device((uintptr_t)host) || !memory_find((uintptr_t)host))
        sim_violation("%s needs pinned memory and no flags", __func__);
    *address = (uintptr_t)host;
    return CUDA_SUCCESS;
}
