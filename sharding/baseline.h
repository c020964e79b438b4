/* The rate of one shard's device on the whole problem, against which speed-up is given. */
#pragma once

#include "cli/session.h"

/* Remembers the last problem, which the cases that follow often share. Starts zeroed. */
typedef struct shard_baseline {
    json_t *problem;
    double gflops; /* NaN if it did not fit or failed */
} shard_baseline;

/* Adds speed-up and efficiency to the run's newest result, which is that of `sharded`. The
 * unsharded product is measured and verified as `gemm` does, and stays in the run only if it fails.
 */
MUST_CHECK status shard_baseline_compare(shard_baseline *self, session *owner,
                                         const bench_case *sharded);
void shard_baseline_clear(shard_baseline *self);
