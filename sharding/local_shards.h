/* The shards of one case in this process, with their threads and their all-reduce. The case's
 * thread owns it. What fails here fails in every process of the job alike, or raises the alarm. */
#pragma once

#include "fabric/job/placement.h"
#include "sharding/shard.h"

typedef struct local_shards {
    const placement *placed; /* the case's context */
    shard_config config;
    rank_status *statuses; /* the job's, or else its own */
    shard *shards;
    rank_slot **slots; /* of the shards */
    rank_threads *threads;
} local_shards;

/* Makes the slices and connects the ranks. The first shard works on the trial's stream, whose timer
 * thus spans every rank's work. Close it whatever this returns. */
MUST_CHECK status local_shards_open(trial *measured, local_shards **opened);
/* Frees all of it, unless a thread was left behind: that keeps the trial's stream too. */
MUST_CHECK status local_shards_close(local_shards *self, trial *measured);

/* A task that involves no other rank. Faults are blamed in `into`. */
MUST_CHECK status local_shards_do(local_shards *self, rank_task *task, result *into);
MUST_CHECK status local_shards_iterate(local_shards *self, int64_t iterations);
/* Checks the sums now in C, then the partial products, then all of it on exact inputs. */
MUST_CHECK status local_shards_verify(local_shards *self, result *into);
/* After a wrong result: whether the fault follows the algorithm on every rank, which makes it the
 * library's. If so, the algorithm is dropped and no rank is blamed. */
bool local_shards_drops_algorithm(local_shards *self, result *into);
/* Seconds that one iteration could take on the slowest healthy machine. */
double local_shards_slowest_seconds(const local_shards *self);
