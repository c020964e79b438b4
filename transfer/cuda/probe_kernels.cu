/* The GPU kernels of the `kernel` and `timer` benchmarks. */
#include "device/cuda/grid.cuh"
#include "device/cuda/intrinsics.cuh"
#include "transfer/element.h"

template <typename In, typename Out>
static __device__ void move(const In *__restrict__ from, Out *__restrict__ to, uint64_t count) {
    for (uint64_t at = grid_thread(), step = grid_threads(); at < count; at += step)
        to[at] = (Out)from[at];
}

template <typename In>
static __device__ void move_from(const In *from, void *to, element_type out, uint64_t count) {
    switch (out) {
    case ELEMENT_U8:
        return move(from, (uint8_t *)to, count);
    case ELEMENT_U16:
        return move(from, (uint16_t *)to, count);
    case ELEMENT_U32:
        return move(from, (uint32_t *)to, count);
    case ELEMENT_U64:
        return move(from, (uint64_t *)to, count);
    case ELEMENT_F32:
        return move(from, (float *)to, count);
    case ELEMENT_F64:
        return move(from, (double *)to, count);
    }
}

/* Copies with a plain grid-stride loop. The types are the same in every thread and are chosen
 * outside the loop. */
extern "C" __global__ void __launch_bounds__(1024)
    copy_stride(const void *from, void *to, uint64_t count, element_type in, element_type out) {
    switch (in) {
    case ELEMENT_U8:
        return move_from((const uint8_t *)from, to, out, count);
    case ELEMENT_U16:
        return move_from((const uint16_t *)from, to, out, count);
    case ELEMENT_U32:
        return move_from((const uint32_t *)from, to, out, count);
    case ELEMENT_U64:
        return move_from((const uint64_t *)from, to, out, count);
    case ELEMENT_F32:
        return move_from((const float *)from, to, out, count);
    case ELEMENT_F64:
        return move_from((const double *)from, to, out, count);
    }
}

/* A block takes one contiguous tile at a time. Each thread starts all its loads before its first
 * store, which keeps enough bytes in flight to cover the memory's latency. */
template <unsigned depth>
static __device__ void move_wide(const uint4 *__restrict__ from, uint4 *__restrict__ to,
                                 uint64_t count) {
    uint64_t first = (uint64_t)blockIdx.x * blockDim.x * depth + threadIdx.x;
    for (uint64_t step = grid_threads() * depth; first < count; first += step) {
        uint4 held[depth] = {};
        for (unsigned i = 0; i < depth; i++)
            if (first + i * blockDim.x < count)
                held[i] = load_streaming(from + first + i * blockDim.x);
        for (unsigned i = 0; i < depth; i++)
            if (first + i * blockDim.x < count)
                store_streaming(to + first + i * blockDim.x, held[i]);
    }
}

extern "C" __global__ void copy_wide_1(const uint4 *from, uint4 *to, uint64_t count) {
    move_wide<1>(from, to, count);
}

extern "C" __global__ void copy_wide_2(const uint4 *from, uint4 *to, uint64_t count) {
    move_wide<2>(from, to, count);
}

extern "C" __global__ void copy_wide_4(const uint4 *from, uint4 *to, uint64_t count) {
    move_wide<4>(from, to, count);
}

extern "C" __global__ void timer_spin(uint64_t nanoseconds) {
    for (uint64_t start = global_nanoseconds(); global_nanoseconds() - start < nanoseconds;) {
    }
}
