/* Lets a benchmark verify every copy that it makes. Each copy of a batch goes to a destination of
 * its own, which is poisoned before the batch and checked after it, outside the timed span. */
#pragma once

#include "measure/benchmark.h"
#include "transfer/copy/location.h"

/* This setting asks a GPU's copy case, or a kernel case, to verify every copy. */
#define SETTING_CHECK_EVERY_COPY "check_every_copy"

typedef struct destinations destinations;

typedef struct destinations_request {
    location where;
    pattern data; /* what a copy should leave in its destination */
    size_t bytes;
    void *first; /* the first destination, which the caller has allocated and still owns */
    /* These threads fill and check host memory. If this is NULL, a pool is made for that. */
    thread_pool *workers;
} destinations_request;

/* Like those of a location, these functions may attach the thread to the destinations' GPU. */

/* Allocates further destinations in a GPU's memory, as far as there is room, and limits the trial's
 * batches to their number. Call destinations_close even if this fails. */
MUST_CHECK status destinations_open(trial *subject, destinations_request asked,
                                    destinations **opened);
MUST_CHECK status destinations_close(destinations *self); /* NULL is fine */

/* Returns the destination of a batch's copy, counted from 0. A longer batch than the trial's limit
 * goes round the destinations again, and cannot be checked. */
void *destinations_at(const destinations *self, int64_t copy);
/* These take the number of copies in the batch, and return when they have finished. With
 * STATUS_WRONG, the error text says which copy it was, when it was made, and which bytes differ. */
MUST_CHECK status destinations_poison(destinations *self, int64_t copies);
MUST_CHECK status destinations_check(destinations *self, int64_t copies);
/* Returns how many copies have been checked, whether timed or not. */
int64_t destinations_checked(const destinations *self);
