/* Writes and checks the data of collectives. */
#include "device/cuda/grid.cuh"
#include "fabric/traffic/payload_value.h"

extern "C" __global__ void payload_fill(payload_span span) {
    payload_span_write(span, grid_thread(), grid_threads());
}

extern "C" __global__ void payload_compare(payload_span span, payload_tally *sum) {
    payload_tally own = payload_span_check(span, grid_thread(), grid_threads());
    if (own.good)
        atomicAdd(&sum->good, own.good);
    if (!own.from_first_bad)
        return;
    atomicMax(&sum->from_first_bad, own.from_first_bad);
    atomicMax(&sum->from_lowest_block, own.from_lowest_block);
    atomicMax(&sum->to_highest_block, own.to_highest_block);
}
