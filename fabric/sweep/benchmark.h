/* The collective benchmark: one operation of one size over all the ranks. One case drives all the
 * ranks of this process. With several GPUs, its result's device is "gpu". */
#pragma once

#include "fabric/traffic/traffic.h"
#include "measure/plan.h"

extern const benchmark collective_benchmark;

/* The ranks of a plan's cases. */
typedef struct sweep_ranks {
    placement placed;
    /* NCCL takes seconds to start, so a sweep keeps its ranks connected from case to case. */
    bool stay_connected;
    traffic *flow;
    status_keeper broken; /* why no more cases can run on them */
} sweep_ranks;

/* Returns ranks that last as long as the plan. */
sweep_ranks *sweep_plan_ranks(plan *cases, const placement *placed);
/* Adds a case. `bytes` is rounded as operation_size does. */
bench_case *sweep_plan_add(plan *cases, sweep_ranks *ranks, collective_op op, size_t bytes,
                           json_t *settings);
/* Adds the all-reduce by which a board of GPUs is judged, if there are at least two. */
void sweep_plan_board(plan *cases, const device_list *gpus, json_t *settings);
/* The main thread calls this after the last case, for ranks that stay connected. */
MUST_CHECK status sweep_ranks_close(sweep_ranks *self);
