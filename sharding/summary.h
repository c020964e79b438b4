/* Combines what each shard measured into one result, with the table of ranks, the all-reduce's
 * bandwidth and the straggler. */
#pragma once

#include "sharding/shard.h"

/* A new object of what the others need to know of one shard, after its last sample. */
json_t *summary_of_shard(const shard *source);
/* `ranks` lists the summaries of all the shards in the job. */
void summary_write(const json_t *ranks, const shard_config *config, result *into);
/* Adds the speed-up and the efficiency, given the rate of one device on the whole problem. */
void summary_compare(result *into, double alone_gflops);
