/* A pair is the source and the destination of a copy that involves a GPU. Each copy in flight has a
 * pair, with data of its own. Any of these functions may attach the thread to either end's GPU. */
#pragma once

#include "transfer/destinations.h"

/* The caller sets the first group of fields and zeroes the rest. */
typedef struct buffer_pair {
    location source, target;
    stream *queue; /* where its copies are queued */
    pattern data;
    size_t bytes;

    void *from, *to;
    destinations *each; /* NULL unless every copy is checked; `to` is the first of them */
} buffer_pair;

/* Allocates the buffers and fills the source. Call pair_close even if this fails. */
MUST_CHECK status pair_open(buffer_pair *self, trial *subject);
MUST_CHECK status pair_close(buffer_pair *self);

/* Returns the destination of a batch's copy, counted from 0. */
void *pair_destination(const buffer_pair *self, int64_t copy);
/* These two poison and verify the destinations of a batch of `copies` copies. */
MUST_CHECK status pair_poison(const buffer_pair *self, int64_t copies);
/* If a copy is wrong, this also tells the trial's result which GPU is to blame. */
MUST_CHECK status pair_verify(const buffer_pair *self, trial *subject, int64_t copies);
