/* The sharded benchmark: one GEMM cut along K, then an all-reduce that leaves C on every shard.
 * One case drives all the shards of this process. With several GPUs, its result's device is
 * "gpu". */
#pragma once

#include "fabric/job/placement.h"
#include "measure/plan.h"
#include "record/run.h"

extern const benchmark sharded_benchmark;

/* Adds one case over these GPUs, in this process. `params` are those of gemm_params. `panels` is 1
 * for the product and then the all-reduce, or more to overlap them. */
bench_case *sharded_plan_add(plan *cases, const device_list *gpus, const json_t *params,
                             json_t *settings, int panels);
/* The same for any placement. */
bench_case *sharded_plan_placed(plan *cases, const placement *placed, const json_t *params,
                                json_t *settings, int panels);

/* Adds a finding for each rank that was slow, failed or hung. A second call adds none twice. */
void sharded_add_findings(run *record);
