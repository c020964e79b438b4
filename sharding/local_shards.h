/* The shards of one case in this process, with their threads and their all-reduce. The case's
 * thread owns it. What fails here fails in every process of the job alike, or raises the alarm. */
#pragma once

#include "fabric/job/placement.h"
#include "sharding/shard.h"

typedef struct company {
    placement placed;
    shard_orders orders;
    roll *roll; /* the job's, or else its own */
    shard *shards;
    seat **seats; /* of the shards */
    crew *crew;
} company;

/* Makes the slices and connects the ranks. The first shard works on the trial's stream, whose timer
 * thus spans every rank's work. Close it whatever this returns. */
MUST_CHECK status company_open(trial *measured, company **opened);
/* Frees all of it, unless a thread was left behind: that keeps the trial's stream too. */
MUST_CHECK status company_close(company *self, trial *measured);

/* A task that involves no other rank. Faults are blamed in `into`. */
MUST_CHECK status company_do(company *self, crew_task *task, result *into);
MUST_CHECK status company_iterate(company *self, int64_t iterations);
/* Checks the sums now in C, then the partial products, then all of it on exact inputs. */
MUST_CHECK status company_verify(company *self, result *into);
/* After a wrong result: whether the fault follows the algorithm on every rank, which makes it the
 * library's. If so, the algorithm is dropped and no rank is blamed. */
bool company_drops_algorithm(company *self, result *into);
/* Seconds that one iteration could take on the slowest healthy machine. */
double company_slowest_seconds(const company *self);
