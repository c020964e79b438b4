/* A region is the memory under test. It consists of separate allocations, called chunks, and its
 * offsets run on from each chunk to the next. */
#pragma once

#include "transfer/memtest/engine.h"

/* It starts empty, with only `sweeper` set. */
typedef struct region {
    sweeper *sweeper;
    memtest_span *chunks;
    size_t count;
    uint64_t bytes;
} region;

/* These are offsets in a region, and multiples of a unit. `end` is just outside the range. */
typedef struct region_range {
    uint64_t start, end;
} region_range;

/* Appends a chunk, and leaves it unwritten. Gives STATUS_TOO_LARGE if the device has no room. */
MUST_CHECK status region_add(region *self, uint64_t bytes);
MUST_CHECK status region_release(region *self);
region_range region_whole(const region *self);
/* Returns the virtual address of an offset. */
uint64_t region_address(const region *self, uint64_t offset);

/* Sweeps one batch from the range, takes it out of the range, and adds what it saw to `tally`.
 * Wrong words are not an error here. A sweep that did not run gives STATUS_WRONG. */
MUST_CHECK status region_sweep_batch(const region *self, const memtest_sweep *sweep,
                                     region_range *left, memtest_tally *tally);
/* Does the same for every batch of the range. */
MUST_CHECK status region_sweep(const region *self, const memtest_sweep *sweep, region_range range,
                               memtest_tally *tally);
/* Writes the range without reading it. */
MUST_CHECK status region_write(const region *self, memtest_data data, region_range range);
