/* The copy benchmark.
 *
 * Every case has the parameters `src` and `dst` ("host" or a GPU's id), `method` and `size_bytes`.
 * A copy between the host and a GPU also has `memory` (pinned or pageable), and a copy within the
 * host has `threads`. `copies`, `duplex`, `together`, `src_node` and `dst_node` are present only
 * where they apply. */
#pragma once

#include "device/inventory.h"
#include "measure/plan.h"

#define COPY_HOST "host"
/* The watchdog allows a copy as much time as it would take at this rate. */
#define COPY_SLOWEST_BYTES_PER_SECOND 1e8

/* Returns the name of a device's memory, as the `src` and `dst` of a case give it. */
static inline const char *copy_memory_name(const device *owner) {
    return owner->kind == DEVICE_CPU ? COPY_HOST : owner->id;
}

/* The host's copy benchmark and each GPU vendor's share these fields. */
#define COPY_BENCHMARK_FIELDS                                              \
    .name = BENCHMARK_COPY, .unit = UNIT_GBS, .work_counts = "bytes once", \
    .sampling = {.warmup = 3, .min_iters = 5, .min_seconds = 1}

/* This benchmark copies within host memory. In a GPU vendor's benchmark, the `context` of a copy
 * between two GPUs is the destination device. */
extern const benchmark copy_benchmark;
