/* The rate of one device on the whole problem, which is the baseline for a sharded run's
 * speed-up. */
#pragma once

#include "measure/measure.h"

/* It remembers the last problem, because the next cases often have the same one. It starts
 * zeroed. */
typedef struct shard_baseline {
    json_t *problem;
    double gflops; /* NaN if it did not fit or failed */
} shard_baseline;

/* Adds speed-up and efficiency to `measured`, the result of the case `sharded`. The unsharded
 * product is measured and verified as `gemm` does, and its result is recorded only if it fails. */
void shard_baseline_compare(shard_baseline *self, measure_context *context,
                            const bench_case *sharded, result *measured);
void shard_baseline_clear(shard_baseline *self);
