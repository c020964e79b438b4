/* Computes a workload's product in panels, each of which is a band of the rows of C. */
#pragma once

#include "fabric/collective/collective.h"
#include "gemm/workload.h"
#include "thread/pool.h"

/* A panel's rows are split into parts, and each part has its own engine plan and thread. */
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

/* Replaces the plan of an open workload with plans for its panels. Each of the `parts` calls the
 * engine with the workload's thread count. Close the set even if this fails. */
MUST_CHECK status panels_open(panel_set *self, workload *product, int wanted, int parts,
                              result *notes);
MUST_CHECK status panels_close(panel_set *self);

/* Queues one panel's product. After the last panel, the next copy of the operands is used. */
MUST_CHECK status panels_multiply(panel_set *self, size_t index);
/* A panel's rows of C. */
collective_buffer panels_output(const panel_set *self, size_t index);
