/* The copy benchmark.
 *
 * A case's parameters: `src` and `dst` ("host" or a GPU's id), `method`, `size_bytes`; `memory`
 * (pinned, pageable) between the host and a GPU; `threads` within the host. `copies`, `duplex`,
 * `together`, `src_node` and `dst_node` are there only where they apply. */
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

/* What the copies within the host and those of a GPU have in common. */
#define COPY_BENCHMARK_FIELDS                                              \
    .name = BENCHMARK_COPY, .unit = UNIT_GBS, .work_counts = "bytes once", \
    .sampling = {.warmup = 3, .min_iters = 5, .min_seconds = 1}

/* Within the host. In a GPU's benchmark, a peer copy's `context` is its destination. */
extern const benchmark copy_benchmark;
