/* A workload's product, a panel of C's rows at a time. */
#pragma once

#include "fabric/collective/collective.h"
#include "gemm/workload.h"
#include "thread/pool.h"

/* The plans that compute one panel: one for each part of its rows, which has a thread of its own.
 */
typedef struct panel_plan {
    size_t rows;
    int parts;
    engine_plan **plans;
} panel_plan;

/* Starts zeroed. */
typedef struct panel_set {
    workload *product;
    size_t count;
    panel_plan full, last; /* `full` is unused if there is one panel */
    accumulator accumulator;
    thread_pool *pool; /* NULL for one part */
    status_keeper *part_outcomes;
} panel_set;

/* Takes the place of an open workload's own plan. Each of the `parts` calls the engine with the
 * workload's threads. Close it whatever this returns. */
MUST_CHECK status panels_open(panel_set *self, workload *product, int wanted, int parts,
                              result *notes);
MUST_CHECK status panels_close(panel_set *self);

/* Queues one panel's product; the last moves on to the next copy of the operands. */
MUST_CHECK status panels_multiply(panel_set *self, size_t index);
/* A panel's rows of C. */
collective_buffer panels_output(const panel_set *self, size_t index);
