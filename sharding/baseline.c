#include "sharding/baseline.h"

#include "gemm/benchmark.h"
#include "sharding/summary.h"

#include <math.h>

static status baseline_measure(shard_baseline *self, session *owner, const bench_case *sharded) {
    plan alone = {0};
    plan_add(&alone, &gemm_benchmark, sharded->device, json_object_get(self->problem, KEY_PARAMS),
             sharded->settings)
        ->origin = CASE_DEFAULT_SWEEP;
    status outcome = session_measure(owner, &alone);
    if (outcome != STATUS_OK)
        return outcome;
    run *record = owner->record;
    result *measured = record->results[record->result_count - 1];
    self->gflops = measured->rate.median;
    if (measured->status == RESULT_OK || measured->status == RESULT_SKIPPED) {
        record->result_count--;
        result_destroy(measured);
    }
    return STATUS_OK;
}

status shard_baseline_compare(shard_baseline *self, session *owner, const bench_case *sharded) {
    result *measured = owner->record->results[owner->record->result_count - 1];
    if (measured->status != RESULT_OK)
        return STATUS_OK;
    json_t *problem = json_object();
    props_set(problem, KEY_PARAMS, gemm_params(sharded->device, sharded->params));
    props_set_text(problem, KEY_ENGINE, measured->engine);
    bool known = json_equal(problem, self->problem);
    json_decref(self->problem);
    self->problem = problem;
    status outcome = known ? STATUS_OK : baseline_measure(self, owner, sharded);
    if (outcome != STATUS_OK)
        return outcome;
    summary_compare(measured, self->gflops);
    if (isnan(self->gflops))
        result_label(measured, "no speed-up: one device could not run it whole");
    return STATUS_OK;
}

void shard_baseline_clear(shard_baseline *self) {
    json_decref(self->problem);
    *self = (shard_baseline){0};
}
