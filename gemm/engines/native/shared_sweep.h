/* Lets a thread that has run out of work take rows from a neighbour's sweep. It uses the block of B
 * that the neighbour packed, so that helping costs no packing. */
#pragma once

#include "gemm/engines/native/sweep.h"

#include <stdatomic.h>
#include <stdint.h>

/* One for each thread, zeroed at first. */
typedef struct shared_sweep {
    sweep work;
    _Atomic uint64_t unclaimed; /* rows of tiles: the first in the low half, the end in the high */
    atomic_size_t helped;       /* rows of tiles that others have finished */
    atomic_bool busy;           /* its owner may start another sweep */
    char apart[2 * CACHE_LINE];
} shared_sweep;

/* By its owner. Returns when all of `work` is done, by whomever. */
void shared_sweep_run(shared_sweep *self, const sweep *work);
/* By an owner whose own work has ended: helps its neighbours among `all` until theirs has. */
void shared_sweep_help(shared_sweep *all, int thread_index, int thread_count);
