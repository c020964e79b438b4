/* The benchmark of copy kernels, which counts bytes read plus written.
 *
 * A case's parameters: `src` and `dst` (both "host" or both the GPU's id), `method` (stride,
 * tuned), `mode` (batched, cold) and `size_bytes` of the input. A stride case has `type`;
 * `out_type`, `block_size`, `num_blocks` and `threads` are there only where they apply. */
#pragma once

#include "device/inventory.h"
#include "measure/plan.h"

enum { KERNEL_WIDE_BYTES = 16 }; /* an element of the tuned kernel */

extern const benchmark kernel_benchmark;

/* Appends a case with these parameters, after `src` and `dst`. */
bench_case *kernel_plan_add(plan *cases, device *target, const json_t *params, json_t *settings);

/* For each device of the list, the tuned kernel (method "tuned") in batches, at a size that beats
 * its cache; on the CPU, on `threads` threads. The cases run alone and are CASE_DEFAULT. */
void kernel_plan_tuned(plan *cases, const device_list *devices, int threads, json_t *settings);
