/* The GPU kernels of the memory test. */
#include "device/cuda/grid.cuh"
#include "device/cuda/intrinsics.cuh"
#include "transfer/memtest/cuda/tile.h"
#include "transfer/memtest/sweep.h"

/* These two take the number of the unit in the tested memory. */
static __device__ __forceinline__ uint4 unit_of(memtest_data data, uint64_t unit) {
    uint64_t low = memtest_word(data, 2 * unit), high = memtest_word(data, 2 * unit + 1);
    return make_uint4((unsigned)low, (unsigned)(low >> 32), (unsigned)high, (unsigned)(high >> 32));
}

static __device__ __forceinline__ void unit_compare(memtest_tally *tally, memtest_data expected,
                                                    uint64_t unit, uint4 found) {
    uint4 wanted = unit_of(expected, unit);
    if ((found.x ^ wanted.x) | (found.y ^ wanted.y) | (found.z ^ wanted.z) | (found.w ^ wanted.w)) {
        memtest_compare(tally, expected, 2 * unit, (uint64_t)found.y << 32 | found.x);
        memtest_compare(tally, expected, 2 * unit + 1, (uint64_t)found.w << 32 | found.z);
    }
}

/* Sweeps `count` units, which are a block's width apart. All the loads start before the first
 * comparison, which keeps enough bytes in flight to cover the memory's latency. */
template <unsigned count>
static __device__ __forceinline__ void sweep_units(memtest_span span, uint64_t first,
                                                   memtest_data expected, memtest_data next,
                                                   memtest_tally *own) {
    uint4 *units = (uint4 *)span.memory + first;
    uint64_t unit = span.offset / MEMTEST_UNIT_BYTES + first;
    const unsigned stride = blockDim.x;
    uint4 found[count] = {};
#pragma unroll
    for (unsigned i = 0; i < count; i++)
        if (expected.kind != MEMTEST_NONE)
            found[i] = load_streaming(units + i * stride);
#pragma unroll
    for (unsigned i = 0; i < count; i++, unit += stride) {
        if (expected.kind != MEMTEST_NONE)
            unit_compare(own, expected, unit, found[i]);
        if (next.kind != MEMTEST_NONE)
            store_streaming(units + i * stride, unit_of(next, unit));
    }
}

/* The kinds are template arguments so that each loop holds only the arithmetic of its own data.
 * Blocks start roughly in the order of their numbers, which gives the sweep its direction. */
template <memtest_kind expected_kind, memtest_kind next_kind>
static __device__ void sweep_tiles(memtest_span span, memtest_data expected, memtest_data next,
                                   bool descending, memtest_tally *sum) {
    expected.kind = expected_kind;
    next.kind = next_kind;
    const unsigned tile_units = blockDim.x * MEMTEST_LOADS_IN_FLIGHT;
    const uint64_t units = span.bytes / MEMTEST_UNIT_BYTES;
    memtest_tally own = {};
    for (uint64_t done = (uint64_t)blockIdx.x * tile_units; done < units;
         done += (uint64_t)gridDim.x * tile_units) {
        uint64_t count = min(units - done, (uint64_t)tile_units);
        uint64_t first = descending ? units - done - count : done;
        if (count == tile_units)
            sweep_units<MEMTEST_LOADS_IN_FLIGHT>(span, first + threadIdx.x, expected, next, &own);
        else
            for (uint64_t at = threadIdx.x; at < count; at += blockDim.x)
                sweep_units<1>(span, first + at, expected, next, &own);
        own.swept_bytes += count * MEMTEST_UNIT_BYTES;
    }
    /* One thread counts for its whole block, since an atomic from each would slow the sweep. */
    if (threadIdx.x == 0)
        atomicAdd(&sum->swept_bytes, own.swept_bytes);
    if (own.wrong_words == 0)
        return;
    atomicOr(&sum->wrong_bits, own.wrong_bits);
    if (atomicAdd(&sum->wrong_words, own.wrong_words) == 0) {
        sum->offset = own.offset;
        sum->found = own.found;
    }
}

template <memtest_kind expected_kind>
static __device__ void sweep_from(memtest_span span, memtest_data expected, memtest_data next,
                                  bool descending, memtest_tally *sum) {
    switch (next.kind) {
    case MEMTEST_NONE:
        return sweep_tiles<expected_kind, MEMTEST_NONE>(span, expected, next, descending, sum);
    case MEMTEST_FIXED:
        return sweep_tiles<expected_kind, MEMTEST_FIXED>(span, expected, next, descending, sum);
    case MEMTEST_ADDRESS:
        return sweep_tiles<expected_kind, MEMTEST_ADDRESS>(span, expected, next, descending, sum);
    case MEMTEST_RANDOM:
        return sweep_tiles<expected_kind, MEMTEST_RANDOM>(span, expected, next, descending, sum);
    }
}

extern "C" __global__ void __launch_bounds__(MEMTEST_BLOCK_THREADS)
    memtest_sweep_span(memtest_span span, memtest_data expected, memtest_data next, bool descending,
                       memtest_tally *sum) {
    switch (expected.kind) {
    case MEMTEST_NONE:
        return sweep_from<MEMTEST_NONE>(span, expected, next, descending, sum);
    case MEMTEST_FIXED:
        return sweep_from<MEMTEST_FIXED>(span, expected, next, descending, sum);
    case MEMTEST_ADDRESS:
        return sweep_from<MEMTEST_ADDRESS>(span, expected, next, descending, sum);
    case MEMTEST_RANDOM:
        return sweep_from<MEMTEST_RANDOM>(span, expected, next, descending, sum);
    }
}

/* Moves the tally to the host's memory, and leaves an empty one. */
extern "C" __global__ void memtest_publish(memtest_tally *sum, memtest_tally *host) {
    if (grid_thread() == 0) {
        *host = *sum;
        *sum = memtest_tally{};
    }
}
