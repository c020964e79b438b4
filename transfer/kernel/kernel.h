/* The benchmark of copy kernels. It counts bytes read plus bytes written.
 *
 * Every case has the parameters `src` and `dst` (both "host" or both the GPU's id), `method`
 * (stride or tuned), `mode` (batched or cold) and `size_bytes`, which is the size of the input. A
 * stride case also has `type`. `out_type`, `block_size`, `num_blocks` and `threads` are present
 * only where they apply. */
#pragma once

#include "device/inventory.h"
#include "measure/plan.h"

enum { KERNEL_WIDE_BYTES = 16 }; /* the size of the tuned kernel's elements */

extern const benchmark kernel_benchmark;

/* Appends a case whose parameters are `src` and `dst`, followed by `params`. */
bench_case *kernel_plan_add(plan *cases, device *target, const json_t *params, json_t *settings);

/* Appends a batched case of the tuned kernel for each device in the list, at a size too large for
 * its cache. The CPU's case uses `threads` threads. The cases run alone and have the origin
 * CASE_DEFAULT. */
void kernel_plan_tuned(plan *cases, const device_list *devices, int threads, json_t *settings);
