/* Runs the rounds of a scan on all its ranks. Rank 0 plans each round, and every rank learns what
 * it measured. These calls are for the main thread, and every rank makes them in the same order. */
#pragma once

#include "fabric/traffic/traffic.h"

typedef struct rounds_request {
    const placement *placed;
    uint64_t seed;
    int warmup;
    int samples; /* 0 leaves it to the speed of each round */
} rounds_request;

typedef struct rounds rounds;

/* `notes` gets the library's details and the ranks that fail, and must outlive the rounds. */
rounds *rounds_create(rounds_request asked, result *notes);
/* Connects the ranks of `group`, in place of any earlier ones, and prepares them for `op`. */
MUST_CHECK status rounds_begin(rounds *self, collective_op op, size_t bytes, traffic_group group);
/* Returns the partner of each rank, which rank 0 fills in before a round of send and receive. */
int *rounds_partners(rounds *self);
/* Runs a round if *is_wanted is true on rank 0, and sets it to that value on the others. */
MUST_CHECK status rounds_run(rounds *self, bool *is_wanted);

/* Returns how many operations the newest round timed on each of its ranks. */
int64_t rounds_operations(const rounds *self);
/* Records in a result which transports have carried the rounds since rounds_begin. */
MUST_CHECK status rounds_note_transport(rounds *self, result *into);

/* These two are about some ranks that worked together in the newest round. */

/* Returns the seconds of one operation. A sample lasts as long as its slowest rank. A stall can
 * only lengthen one, so this is the lower quartile of the samples. */
double rounds_seconds(const rounds *self, const int *ranks, int count);
/* Tells whether any of them got wrong data. It may also be asked after a round that failed. */
bool rounds_were_wrong(const rounds *self, const int *ranks, int count);

/* Disconnects the ranks. `self` may be NULL. */
MUST_CHECK status rounds_end(rounds *self);
/* Call it only if no thread was left behind. `self` may be NULL. */
void rounds_destroy(rounds *self);
