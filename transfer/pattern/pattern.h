/* Test data for transfers: fills memory with a seeded pattern, and checks every byte of it.
 * `offset` is the position in the pattern of the memory's first byte. Neither it nor the address
 * needs any alignment. */
#pragma once

#include "device/device.h"
#include "thread/pool.h"
#include "transfer/pattern/value.h"

/* Patterns with the same seed but a different `variant` are unrelated. */
pattern pattern_create(uint64_t seed, uint64_t variant);
/* Returns a pattern whose elements are integers of type `type`, small enough for type `other` to
 * hold exactly too. Converting its elements to `other` gives the pattern that this function returns
 * with the two types exchanged. */
pattern pattern_as_numbers(pattern data, element_type type, element_type other);
/* Returns the poison for `data`: a pattern that differs from it in every byte. A destination is
 * filled with poison, so that a transfer which does nothing fails the check. */
pattern pattern_poison(pattern data);

/* These fill and check host memory. A failed check returns STATUS_WRONG with a text such as "3 of
 * 4096 bytes are wrong, the first at offset 17". That offset counts from the start of the pattern.
 * The caller adds which memory it was. */
void pattern_fill(pattern data, uint64_t offset, void *host, size_t bytes);
MUST_CHECK status pattern_check(pattern data, uint64_t offset, const void *host, size_t bytes);

/* These do the same on a pool's threads. Each thread touches only its own part of the memory. */
void pattern_fill_parallel(thread_pool *workers, pattern data, uint64_t offset, void *host,
                           size_t bytes);
MUST_CHECK status pattern_check_parallel(thread_pool *workers, pattern data, uint64_t offset,
                                         const void *host, size_t bytes);
/* Fills by streaming stores, which leave the memory in none of the CPU's caches. */
void pattern_fill_uncached(thread_pool *workers, pattern data, void *host, size_t bytes);

/* These do the same for memory on the stream's device. They run after the work that is queued on
 * the stream, and wait until they have finished. A GPU uses kernels for them, so that no copy
 * engine takes part in checking its own copies. A check allocates a few bytes on the GPU, which
 * waits for the whole GPU, so use a pattern_checker for many checks. */
MUST_CHECK status pattern_fill_device(stream *queue, pattern data, uint64_t offset, void *memory,
                                      size_t bytes);
MUST_CHECK status pattern_check_device(stream *queue, pattern data, uint64_t offset,
                                       const void *memory, size_t bytes);

/* A checker keeps the few bytes that pattern_check_device allocates. Allocating and releasing them
 * takes locks in the driver, which would delay the timed launches of other threads. */
typedef struct pattern_checker {
    stream *queue;
    void *sum, *pinned; /* a tally in the device's memory, and one in the host's */
} pattern_checker;

/* Call pattern_checker_close even if this fails. Closing a zeroed checker does nothing. */
MUST_CHECK status pattern_checker_open(pattern_checker *self, stream *queue);
MUST_CHECK status pattern_checker_run(const pattern_checker *self, pattern data, uint64_t offset,
                                      const void *memory, size_t bytes);
MUST_CHECK status pattern_checker_close(pattern_checker *self);

/* Turns the tally of a check into a status. The check covered `bytes` bytes from `offset` on. */
MUST_CHECK status pattern_judge(pattern_tally tally, uint64_t offset, uint64_t bytes);
