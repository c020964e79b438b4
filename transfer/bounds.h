/* Helps a transfer benchmark to report a rate that means something. These functions choose sizes
 * that caches cannot hold, label the results that caches helped, and refuse rates that only a
 * faulty timer could give. */
#pragma once

#include "measure/benchmark.h"

/* Returns a size for a source and a destination that is too large for the device's cache to help.
 * It is 256 MiB on most devices, always a power of two, and the same on all devices of one
 * model. */
int64_t bounds_large_size(const device *target);
/* Returns the size for a copy over a GPU's link, where caches do not matter. */
int64_t bounds_link_size(const device *gpu);

/* Labels the result if a cache can hold all or a good part of `footprint` bytes, or if the size of
 * the cache is unknown. Returns whether it added a label. */
bool bounds_label_cache(result *measured, double footprint, uint64_t cache_bytes);

/* Returns the GB/s, in one direction, of the best PCIe link that the card supports. Returns NaN if
 * that is unknown, or if the GPU may be attached to the host by something faster. */
double bounds_link_gbs(const device *gpu);

/* Fails if the rate is far above the result's peak. A benchmark's `verify` calls it after checking
 * the data. */
MUST_CHECK status bounds_check_peak(const result *measured);
/* Fails if the timer stops before the work has finished. It times a batch again, stops the timer
 * only after the host has waited for the work, and compares the two times. Like bounds_check_peak,
 * it is called after the data has been checked. */
MUST_CHECK status bounds_check_timer(trial *self, int64_t iterations);
