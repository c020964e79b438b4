/* Enough of CUDA C++ to compile a kernel for the host. The simulation's lock lets one thread run at
 * a time, so the built-in variables are plain ones and atomics need no care. */
#pragma once

#include "kernel/kernel.h"

#include <math.h>
#include <string.h>

#include <tuple>
#include <type_traits>
#include <utility>

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __grid_constant__
#define __align__(bytes) __attribute__((aligned(bytes)))

template <typename T> struct alignas(2 * sizeof(T)) vector2 { T x, y; };
template <typename T> struct alignas(4 * sizeof(T)) vector4 { T x, y, z, w; };
struct uint3 {
    unsigned x, y, z;
};
using uchar4 = vector4<unsigned char>;
using ushort4 = vector4<unsigned short>;
using int2 = vector2<int>;
using int4 = vector4<int>;
using uint2 = vector2<unsigned>;
using uint4 = vector4<unsigned>;
using float2 = vector2<float>;
using float4 = vector4<float>;
using double2 = vector2<double>;
using ulonglong2 = vector2<unsigned long long>;

static inline uint2 make_uint2(unsigned x, unsigned y) {
    return {x, y};
}

static inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) {
    return {x, y, z, w};
}

static inline float4 make_float4(float x, float y, float z, float w) {
    return {x, y, z, w};
}

static uint3 gridDim, blockDim, blockIdx, threadIdx;
static constexpr int warpSize = 32;
static uint64_t sim_timer_start, sim_timer_reads, sim_streamed;
static const kernel_run *sim_faulty_run; /* null while the memory is healthy */

/* Keeps an argument out of template deduction. */
template <typename T> using same = std::common_type_t<T>;

template <typename T> static inline T __ldg(const T *from) {
    return *from;
}

template <typename T> static inline T min(T one, same<T> other) {
    return other < one ? other : one;
}

template <typename T> static inline T max(T one, same<T> other) {
    return other > one ? other : one;
}

template <typename T> static inline T atomicExch(T *at, same<T> value) {
    return std::exchange(*at, value);
}

template <typename T> static inline T atomicAdd(T *at, same<T> value) {
    return atomicExch(at, *at + value);
}

template <typename T> static inline T atomicSub(T *at, same<T> value) {
    return atomicExch(at, *at - value);
}

template <typename T> static inline T atomicMin(T *at, same<T> value) {
    return atomicExch(at, min(*at, value));
}

template <typename T> static inline T atomicMax(T *at, same<T> value) {
    return atomicExch(at, max(*at, value));
}

template <typename T> static inline T atomicAnd(T *at, same<T> value) {
    return atomicExch(at, *at & value);
}

template <typename T> static inline T atomicOr(T *at, same<T> value) {
    return atomicExch(at, *at | value);
}

template <typename T> static inline T atomicXor(T *at, same<T> value) {
    return atomicExch(at, *at ^ value);
}

template <typename T> static inline T atomicCAS(T *at, same<T> expected, same<T> value) {
    return atomicExch(at, *at == expected ? value : *at);
}

static inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

static inline int __popcll(unsigned long long bits) {
    return __builtin_popcountll(bits);
}

static inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}

static inline int __ffsll(long long bits) {
    return __builtin_ffsll(bits);
}

static inline void __threadfence() {
}

static inline void __threadfence_system() {
}

namespace sim {

constexpr uint64_t timer_tick_ns = 100;

template <typename Visit> static inline void sweep(uint3 &index, const uint3 &limit, Visit visit) {
    for (index.z = 0; index.z < limit.z; index.z++)
        for (index.y = 0; index.y < limit.y; index.y++)
            for (index.x = 0; index.x < limit.x; index.x++)
                visit();
}

template <auto function> struct entry;

/* A static one of these registers a kernel. */
template <typename... Argument, void (*function)(Argument...)> struct entry<function> : kernel {
    explicit entry(const char *called)
        : kernel{called, sizeof...(Argument), {sizeof(Argument)...}, launch, nullptr} {
        kernel_register(this);
    }

    static void launch(kernel_run *run, void *const *arguments) {
        std::tuple<Argument...> values;
        auto unpack = [&](auto &...each) { (memcpy(&each, *arguments++, sizeof each), ...); };
        std::apply(unpack, values);
        gridDim = {run->grid[0], run->grid[1], run->grid[2]};
        blockDim = {run->block[0], run->block[1], run->block[2]};
        sim_timer_start = run->nanoseconds;
        sim_streamed = 0;
        sim_faulty_run = run->faulty_access ? run : nullptr;
        uint64_t most_reads = 1;
        sweep(blockIdx, gridDim, [&] {
            sweep(threadIdx, blockDim, [&] {
                sim_timer_reads = 0;
                std::apply(function, values);
                most_reads = max(most_reads, sim_timer_reads);
            });
        });
        run->watched = (most_reads - 1) * timer_tick_ns;
        run->streamed = sim_streamed;
    }
};

} // namespace sim
