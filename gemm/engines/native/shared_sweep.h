/* Work stealing: a thread that has run out of work takes rows from a neighbour's sweep. It uses the
 * block of B that the neighbour packed, so it has nothing to pack itself. */
#pragma once

#include "gemm/engines/native/sweep.h"

#include <stdatomic.h>
#include <stdint.h>

/* Each thread owns one of these. It starts zeroed. */
typedef struct shared_sweep {
    sweep work;
    /* The range of rows of tiles that no thread has taken. The low 32 bits hold its start, and the
     * high 32 bits its end. */
    _Atomic uint64_t unclaimed;
    atomic_size_t helped;         /* how many rows of tiles other threads have finished */
    atomic_bool busy;             /* whether the owner may start another sweep */
    char padding[2 * CACHE_LINE]; /* keeps the threads' counters on separate cache lines */
} shared_sweep;

/* The owner calls this. It returns when all of `work` is done, including the rows that other
 * threads took. */
void shared_sweep_run(shared_sweep *self, const sweep *work);
/* A thread calls this when it has no work of its own left. It helps its neighbours in `all` until
 * they have none either. */
void shared_sweep_help(shared_sweep *all, int thread_index, int thread_count);
