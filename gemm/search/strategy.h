/* Decides which shape to try next in the search for a device's best; it measures nothing itself.
 * The starting shapes get one short probe each, then the leaders' neighbours do. Last, a play-off
 * probes the finalists again and halves them each round, so that one lucky probe cannot win. */
#pragma once

#include "gemm/search/shapes.h"

typedef struct search search;

typedef struct search_candidate {
    search_shape shape;
    int64_t algorithm; /* the engine's number for it, or 0 to let the engine choose */
    bool is_finalist;  /* worth a longer look at the algorithms */
} search_candidate;

search *search_create(const device *target);
void search_destroy(search *self); /* NULL is fine */

/* What to probe next, with `progress` (0 to 1) of the time gone; false when it has decided. The
 * limits may change from call to call. The first call always gives a candidate. */
bool search_next(search *self, double progress, search_limits limits, search_candidate *next);
/* How that candidate did: its rate, or NaN if it cannot run, and the algorithm that was used. */
void search_report(search *self, double rate, int64_t algorithm);

/* The best so far: the first candidate, if none could run. Only after a call to search_next. */
search_candidate search_leader(const search *self);
size_t search_shapes_tried(const search *self);
