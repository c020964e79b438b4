/* Writes and checks patterns. */
#include "device/cuda/grid.cuh"
#include "transfer/pattern/value.h"

static __device__ void tally_merge(pattern_tally *sum, pattern_tally own) {
    if (own.good_bytes)
        atomicAdd(&sum->good_bytes, own.good_bytes);
    if (own.from_first_bad)
        atomicMax(&sum->from_first_bad, own.from_first_bad);
}

extern "C" __global__ void pattern_write(pattern_span span) {
    pattern_span_fill(span, grid_thread(), grid_threads());
}

extern "C" __global__ void pattern_compare(pattern_span span, pattern_tally *sum) {
    tally_merge(sum, pattern_span_check(span, grid_thread(), grid_threads()));
}

extern "C" __global__ void pattern_publish(const pattern_tally *sum, pattern_tally *host) {
    if (grid_thread() == 0)
        *host = *sum;
}
