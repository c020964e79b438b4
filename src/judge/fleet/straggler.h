/* Which rank the others wait for, and whether any is slower than its like should be. `ranks` lists
 * the objects of summary_of_shard. */
#pragma once

#include "record/result.h"

/* The one that computes longest, borrowed. */
const json_t *straggler_find(const json_t *ranks);
/* Blames each rank that is clearly under the median of the others of its model. */
void straggler_judge(const json_t *ranks, result *into);
