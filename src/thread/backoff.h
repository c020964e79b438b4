/* The pause between two polls. A short wait spins, so that it ends promptly. A long one sleeps, to
 * leave the core to the shard that is waited for, but never for a noticeable part of the wait. */
#pragma once

#include "base/clock.h"

#include <math.h>
#include <sched.h>

/* `since` is when the wait began. */
static inline void backoff_pause(double since) {
    const double spin_seconds = 5e-4, shortest = 5e-5, longest = 5e-3, share = 0.003;
    double waited = clock_now() - since;
    if (waited > spin_seconds || sched_yield() != 0)
        clock_sleep(fmin(fmax(share * waited, shortest), longest));
}
