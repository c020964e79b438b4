#include "accept/check.h"

#include "accept/coverage.h"
#include "accept/criteria.h"
#include "accept/health.h"
#include "accept/plan.h"
#include "accept/retry.h"
#include "base/clock.h"
#include "base/text.h"
#include "fabric/collective/collective.h"
#include "gemm/plan.h"
#include "gemm/yardstick.h"
#include "record/baseline.h"
#include "record/verdict.h"
#include "sharding/benchmark.h"

#include <stdlib.h>

static void note_times(run *record, double seconds) {
    json_t *row = json_object();
    props_set_text(row, KEY_LEVEL, props_text(record->details, KEY_LEVEL));
    props_set_real(row, "driver_start_seconds", props_real(record->details, KEY_STARTUP_SECONDS));
    props_set_real(row, "check_seconds", seconds);
    props_set(record->tables, KEY_TIME, json_pack("[o]", row));
}

/* The GPUs are counted even if the selection fails, since a GPU that the user named and that is not
 * there may be the missing one. */
static status select_and_count(measure_context *context, int64_t expected_gpus) {
    status_keeper first = {0};
    status_keep(&first, measure_select_devices(context));
    if (first.first != STATUS_STOPPED && expected_gpus >= 0 && !context->dry_run)
        status_keep(&first, acceptance_criteria_count_gpus(context->record, expected_gpus));
    return status_kept(&first);
}

static status measure_and_judge(measure_context *context, const plan *cases,
                                const criteria *rules) {
    node_watch *watch = accept_health_begin(context, rules);
    double started = clock_now();
    status_keeper first = {0};
    status_keep(&first, accept_measure_with_retries(context, cases, rules));
    accept_health_end(context, watch);
    yardstick_apply(context->record);
    sharded_add_findings(context->record);
    if (!context->dry_run)
        coverage_note(context->record);
    note_times(context->record, clock_now() - started);
    return status_kept(&first);
}

static void note_demands(const check_request *asked, run *record) {
    char *level = text_entry(CHECK_LEVEL_NAMES, (int)asked->level);
    props_set_text(record->details, KEY_LEVEL, level);
    free(level);
    if (asked->level == LEVEL_FULL)
        props_set_real(record->details, KEY_ASKED_SECONDS, asked->burn_seconds);
    if (asked->expected_gpus >= 0)
        props_set_int(record->details, KEY_EXPECTED_GPUS, asked->expected_gpus);
}

status check_measure(measure_context *context, const check_request *asked) {
    acceptance_criteria required = {0};
    plan cases = {0};
    note_demands(asked, context->record);
    context->refreshes = asked->level != LEVEL_QUICK;
    if (asked->level != LEVEL_QUICK)
        collective_listen_for_transports();
    status outcome = acceptance_criteria_read(asked, &required);
    if (outcome == STATUS_OK && asked->replaces_baseline)
        outcome = baseline_keep(&required.baselines, context->record);
    if (outcome == STATUS_OK)
        outcome = gemm_prepare(context, &asked->products);
    if (outcome == STATUS_OK)
        outcome = select_and_count(context, asked->expected_gpus);
    if (outcome == STATUS_OK)
        outcome = accept_plan(context, asked, &cases);
    /* If GPUs are missing, the run must report that, and not that their limits match nothing. */
    if (outcome == STATUS_OK && verdict_of(context->record, false) != VERDICT_FAIL)
        outcome = acceptance_criteria_fit_plan(&required, context->record, &cases);
    if (outcome == STATUS_OK)
        outcome = measure_and_judge(context, &cases, &required.rules);
    collective_pass_on_logs();
    plan_clear(&cases);
    acceptance_criteria_clear(&required);
    return outcome;
}
