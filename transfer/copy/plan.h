/* Decides which copies are measured, and in what order. */
#pragma once

#include "transfer/copy/copy.h"
#include "transfer/copy/request.h"

/* Appends the sweep's cases, size by size. It stops early once the plan is past MAX_CASES. */
void copy_plan_sweep(plan *cases, measure_context *context, const copy_request *sweep);
/* Makes the cases from `first` on run at once, and says so in their parameters. */
void copy_plan_join(plan *cases, size_t first);

/* The two functions below append cases that run alone, have the origin CASE_DEFAULT and are too
 * large for the caches. The caller may then shorten their sampling. `settings` holds the seed. */

/* First appends a copy within host memory on `threads` threads, unless `threads` is 0. Its method
 * is "streaming", and its device is the CPU even if the list lacks the CPU. Then appends three
 * "async" copies for each GPU in the list: from pinned memory, to pinned memory, and within the
 * GPU. */
void copy_plan_main(plan *cases, const device_list *devices, int threads, json_t *settings);
/* Appends an "async" copy for each ordered pair of the list's GPUs. The source is the case's
 * device. The result's `details.path` is "direct" or "host". */
void copy_plan_peers(plan *cases, const device_list *devices, json_t *settings);
