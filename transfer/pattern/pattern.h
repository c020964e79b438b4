/* Test data for transfers: fills memory with a seeded pattern, and checks every byte of it.
 * `offset` is the position in the pattern of the memory's first byte. Neither it nor the address
 * needs any alignment. */
#pragma once

#include "device/device.h"
#include "thread/pool.h"
#include "transfer/pattern/value.h"

/* Patterns of one seed and different `variant` are unrelated. */
pattern pattern_create(uint64_t seed, uint64_t variant);
/* Elements of `type` whose numbers `other` holds exactly too. Converting them gives the pattern
 * that has the two types exchanged. */
pattern pattern_as_numbers(pattern data, element_type type, element_type other);
/* What to fill a destination with: it differs from `data` in every byte. */
pattern pattern_poison(pattern data);

/* A check gives STATUS_WRONG with "3 of 4096 bytes are wrong, the first at offset 17", counting
 * from the pattern's start; the caller says where. */
void pattern_fill(pattern data, uint64_t offset, void *host, size_t bytes);
MUST_CHECK status pattern_check(pattern data, uint64_t offset, const void *host, size_t bytes);

/* The same on a pool's threads, each touching its own part of the memory. */
void pattern_fill_parallel(thread_pool *workers, pattern data, uint64_t offset, void *host,
                           size_t bytes);
MUST_CHECK status pattern_check_parallel(thread_pool *workers, pattern data, uint64_t offset,
                                         const void *host, size_t bytes);

/* The same for memory of the stream's device, after the work queued there; both wait. A GPU does
 * this by kernels, so that no copy engine takes part in proving its own copies. A check allocates
 * a few bytes there, which waits for the whole GPU: prefer few large checks. */
MUST_CHECK status pattern_fill_device(stream *queue, pattern data, uint64_t offset, void *memory,
                                      size_t bytes);
MUST_CHECK status pattern_check_device(stream *queue, pattern data, uint64_t offset,
                                       const void *memory, size_t bytes);

/* The outcome of a check of `bytes` bytes from `offset` on. */
MUST_CHECK status pattern_judge(pattern_tally tally, uint64_t offset, uint64_t bytes);
