/* The copy benchmark, and the plans of the copies that matter most.
 *
 * A case's parameters: `src` and `dst` ("host" or a GPU's id), `method`, `size_bytes`; `memory`
 * (pinned, pageable) between the host and a GPU; `threads` within the host. `copies`, `duplex`,
 * `together`, `src_node` and `dst_node` are there only where they apply. */
#pragma once

#include "device/inventory.h"
#include "measure/plan.h"

#define COPY_HOST "host"

/* What the copies within the host and those of a GPU have in common. */
#define COPY_BENCHMARK_FIELDS                                              \
    .name = BENCHMARK_COPY, .unit = UNIT_GBS, .work_counts = "bytes once", \
    .sampling = {.warmup = 3, .min_iters = 5, .min_seconds = 1}

/* Within the host. In a GPU's benchmark, a peer copy's `context` is its destination. */
extern const benchmark copy_benchmark;

/* Which copies a sweep holds. The JSON lists are borrowed. */
typedef struct copy_sweep {
    const json_t *sizes, *threads, *async_copies;
    bool h2h, h2d, d2h, within, peers;
    bool pinned, pageable, blocking;
    bool pageable_async; /* seldom worth a case: the driver may block all the same */
    bool duplex, together;
    case_origin origin;
    json_t *settings; /* holds the seed */
} copy_sweep;

/* Appends the sweep's cases, size by size. It stops early once the plan is past MAX_CASES. */
void copy_plan_sweep(plan *cases, const device_list *devices, const copy_sweep *sweep);
/* Makes the cases from `first` on run at once, and says so in their parameters. */
void copy_plan_join(plan *cases, size_t first);

/* These append cases that run alone, are CASE_DEFAULT and have a size that beats the caches; the
 * caller may then shorten their sampling. `settings` holds the seed. */

/* Host memory on `threads` threads (method "streaming"; its device is the CPU, whether or not that
 * is in the list). Then, for each GPU of the list: pinned to it, from it, and within it (method
 * "async"). With `threads` 0, the host is left out. */
void copy_plan_main(plan *cases, const device_list *devices, int threads, json_t *settings);
/* Between each ordered pair of the list's GPUs (method "async"). The source is the case's device,
 * and `details.path` is "direct" or "host". */
void copy_plan_peers(plan *cases, const device_list *devices, json_t *settings);
