/* The point at which a fixed number of threads wait for one another, again and again. What a thread
 * wrote before it arrived is visible to all that have waited. */
#pragma once

#include "base/status.h"
#include "thread/gate.h"

/* Starts zeroed but for `size`, and needs no clean-up. The gate's padding keeps the arrivals off
 * the cache lines that waiting threads read. */
typedef struct barrier {
    int size;
    gate released;
    atomic_int arrived;
    char after[CACHE_PADDING];
} barrier;

/* Waits as gate_await does, so it is quick enough for a CPU kernel. */
void barrier_wait(barrier *self);
/* Counts the caller in without waiting. It must not arrive again until all the others have. */
void barrier_arrive(barrier *self);

typedef status barrier_check(void *context);
/* For threads of which one may hang. It polls, and gives up with the first error of `check`. After
 * that, the barrier cannot be used again. */
MUST_CHECK status barrier_wait_checking(barrier *self, barrier_check *check, void *context);
