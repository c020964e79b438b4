/* From what each shard measured to the result of the whole: the table of ranks, the all-reduce's
 * bandwidth, the straggler. */
#pragma once

#include "sharding/shard.h"

/* A new object of what the others need to know of one shard, after its last sample. */
json_t *summary_of_shard(const shard *source);
/* `ranks` lists those of the whole job. */
void summary_write(const json_t *ranks, const shard_config *config, result *into);
/* Speed-up and efficiency, given the rate of one shard's device on the whole problem. */
void summary_compare(result *into, double alone_gflops);
