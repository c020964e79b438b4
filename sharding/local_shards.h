/* The shards of one case in this process, with their threads and their all-reduce. The case's
 * thread owns them. A failure here either is returned by every process of the job, or raises the
 * alarm. */
#pragma once

#include "fabric/job/placement.h"
#include "sharding/shard.h"

typedef struct local_shards {
    const placement *placed; /* the case's context */
    shard_config config;
    rank_status *statuses; /* the job's table, or one of its own if there is no job */
    shard *shards;
    rank_slot **slots; /* of the shards */
    rank_threads *threads;
} local_shards;

/* Makes the slices and connects the ranks. The first shard works on the trial's stream. Each
 * iteration ends in an all-reduce, so that stream's timer spans the work of every rank. Close what
 * is opened even if this fails. */
MUST_CHECK status local_shards_open(trial *measured, local_shards **opened);
/* Frees everything, unless a thread was left behind. The trial's stream then stays open too. */
MUST_CHECK status local_shards_close(local_shards *self, trial *measured);

/* Runs a task that involves no other rank, and records in `into` which ranks failed. */
MUST_CHECK status local_shards_do(local_shards *self, rank_task *task, result *into);
MUST_CHECK status local_shards_iterate(local_shards *self, int64_t iterations);
/* Checks the sums that are in C, then the partial products, and then both again on exact inputs. */
MUST_CHECK status local_shards_verify(local_shards *self, result *into);
/* Call this after a wrong result. It returns whether the fault follows the library's algorithm on
 * every rank. If so, that algorithm is dropped, and no rank is blamed. */
bool local_shards_drops_algorithm(local_shards *self, result *into);
/* Seconds that one iteration could take on the slowest healthy machine. */
double local_shards_slowest_seconds(const local_shards *self);
