/* Wraps the operations in kernels that only a GPU can do. The simulated GPU has a file of the same
 * name, so that it can run the kernels on the host. Always include this one as
 * "device/cuda/intrinsics.cuh". */
#pragma once

#include <stdint.h>

/* Reads the GPU's wall clock. It ticks every 32 ns on Hopper, and about every microsecond on
 * earlier GPUs. */
static __device__ __forceinline__ uint64_t global_nanoseconds(void) {
    uint64_t now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

/* These two are for data that is touched only once, which the caches then evict first. The address
 * must be a multiple of 16. */
static __device__ __forceinline__ uint4 load_streaming(const uint4 *from) {
    return __ldcs(from);
}

static __device__ __forceinline__ void store_streaming(uint4 *to, uint4 value) {
    __stcs(to, value);
}
