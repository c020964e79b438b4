/* Which copies are measured, and in what order. */
#pragma once

#include "transfer/copy/copy.h"
#include "transfer/copy/request.h"

/* Appends the sweep's cases, size by size. It stops early once the plan is past MAX_CASES. */
void copy_plan_sweep(plan *cases, measure_context *context, const copy_request *sweep);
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
