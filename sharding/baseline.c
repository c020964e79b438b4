#include "sharding/baseline.h"

#include "gemm/benchmark.h"
#include "judge/node/algorithm.h"
#include "sharding/summary.h"

#include <math.h>
#include <stdlib.h>

static void baseline_measure(shard_baseline *self, measure_context *context,
                             const bench_case *sharded) {
    plan alone = {0};
    plan_add(&alone, &gemm_benchmark, sharded->device, json_object_get(self->problem, KEY_PARAMS),
             sharded->settings)
        ->origin = CASE_DEFAULT_SWEEP;
    result **results = measure_group(context, &alone, 0), *measured = results[0];
    algorithm_judge(context->record, results, 1);
    self->gflops = measured->rate.median;
    if (measured->status == RESULT_OK || measured->status == RESULT_SKIPPED)
        result_destroy(measured);
    else
        run_add_result(context->record, measured);
    free(results);
    plan_clear(&alone);
}

void shard_baseline_compare(shard_baseline *self, measure_context *context,
                            const bench_case *sharded, result *measured) {
    if (measured->status != RESULT_OK)
        return;
    json_t *problem = json_object();
    props_set(problem, KEY_PARAMS, gemm_params(sharded->device, sharded->params));
    props_set_text(problem, KEY_ENGINE, measured->engine);
    bool known = json_equal(problem, self->problem);
    json_decref(self->problem);
    self->problem = problem;
    if (!known)
        baseline_measure(self, context, sharded);
    summary_compare(measured, self->gflops);
    if (isnan(self->gflops))
        result_label(measured, "no speed-up: one device could not run it whole");
}

void shard_baseline_clear(shard_baseline *self) {
    json_decref(self->problem);
    *self = (shard_baseline){0};
}
