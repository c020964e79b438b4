/* Which rank the others wait for, and whether any is slower than its like should be. `ranks` lists
 * the objects of summary_of_shard. */
#pragma once

#include "record/run.h"

/* The one that computes longest, borrowed. */
const json_t *straggler_find(const json_t *ranks);
/* Warn or fail if `rank`, which was timed `samples` times, is clearly under the median of the
 * others of its model. `percent_under` is how far under them its median rate lies. */
verdict straggler_judge(const json_t *ranks, const json_t *rank, int64_t samples,
                        double *percent_under);
