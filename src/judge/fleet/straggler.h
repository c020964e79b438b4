/* Finds the rank of a sharded product that the others wait for, and judges whether a rank is slower
 * than comparable ones. `ranks` lists the objects from summary_of_shard. */
#pragma once

#include "record/run.h"

/* Returns the entry of `ranks` that computes longest. */
const json_t *straggler_find(const json_t *ranks);
/* Tells whether that entry computes so much longer than the next that it holds the job up. Where
 * the links set the pace, or the ranks are alike, some rank is still last, but only by chance. */
bool straggler_has_clear_lead(const json_t *ranks, const json_t *slowest, int64_t samples);
/* Returns warn or fail if `rank`, which was timed `samples` times, is clearly slower than the
 * median of the other ranks of its model. Sets *percent_under to how far under them its median rate
 * is. */
verdict straggler_judge(const json_t *ranks, const json_t *rank, int64_t samples,
                        double *percent_under);
