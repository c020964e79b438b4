/* Gives a thread's index in a one-dimensional grid, and the size of the grid, in 64 bits. */
#pragma once

#include <stdint.h>

static __device__ __forceinline__ uint64_t grid_thread(void) {
    return (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ __forceinline__ uint64_t grid_threads(void) {
    return (uint64_t)gridDim.x * blockDim.x;
}
