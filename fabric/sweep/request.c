#include "fabric/sweep/request.h"

#include "base/text.h"
#include "fabric/collective/collective.h"
#include "fabric/job/agreement.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"
#include "fabric/sweep/benchmark.h"
#include "judge/node/curve.h"
#include "measure/measure.h"
#include "record/baseline.h"

#include <stdlib.h>

enum { DEFAULT_THREAD_RANKS = 2 };

/* Only rank 0 judges, so only it needs the files. */
static status read_criteria(run *record, const sweep_request *asked,
                            acceptance_criteria *required) {
    status outcome = status_kept(&asked->refusal);
    if (outcome != STATUS_OK || agreement_is_silent())
        return outcome;
    outcome =
        curve_read_criteria(asked->limits_path, asked->baseline_path, asked->min_gbs, required);
    return outcome == STATUS_OK && asked->replaces_baseline
               ? baseline_keep(&required->baselines, record)
               : outcome;
}

static status place(const device_list *devices, int asked, placement *placed) {
    if (!job_rank_status()) {
        int usual =
            devices->items[0]->kind == DEVICE_CPU ? DEFAULT_THREAD_RANKS : (int)devices->count;
        return placement_asked(devices, "--ranks", asked ? asked : usual, placed);
    }
    if (asked && asked != job_size())
        return fail(STATUS_USAGE, "--ranks %d, but the launcher started %d", asked, job_size());
    return agreement_place(devices, placed);
}

/* Sizes that round to the same one are measured once. */
static void plan_curve(const measure_context *context, const sweep_request *asked, collective_op op,
                       sweep_ranks *ranks, plan *cases) {
    json_t *planned = json_object();
    for (size_t i = 0; i < json_array_size(asked->sizes); i++) {
        size_t bytes = (size_t)json_integer_value(json_array_get(asked->sizes, i));
        char *key = xformat("%zu", operation_size(op, bytes, ranks->placed.shards));
        if (!props_bool(planned, key))
            sweep_plan_add(cases, ranks, op, bytes, context->settings)->origin =
                asked->chose_sizes ? CASE_ASKED : CASE_DEFAULT_SWEEP;
        props_set_bool(planned, key, true);
        free(key);
    }
    json_decref(planned);
}

static status plan_cases(const measure_context *context, const sweep_request *asked,
                         const acceptance_criteria *required, sweep_ranks *ranks, plan *cases) {
    unsigned planned = 0;
    for (size_t i = 0; i < json_array_size(asked->ops); i++) {
        int op = text_find(COLLECTIVE_OP_NAMES, json_string_value(json_array_get(asked->ops, i)));
        if (!(planned & 1U << op))
            plan_curve(context, asked, (collective_op)op, ranks, cases);
        planned |= 1U << op;
    }
    status outcome = plan_check_size(cases);
    return outcome == STATUS_OK ? acceptance_criteria_fit_plan(required, context->record, cases)
                                : outcome;
}

static status measure_cases(measure_context *context, const plan *cases, sweep_ranks *ranks) {
    for (size_t i = 0; i < cases->group_count; i++) {
        result **results = measure_group(context, cases, i);
        run_add_result(context->record, results[0]);
        agreement_check_case(results[0]);
        blame_add_findings(context->record, results[0]);
        free(results);
    }
    return sweep_ranks_close(ranks);
}

status sweep_measure(measure_context *context, const sweep_request *asked) {
    acceptance_criteria required = {0};
    placement placed = {0};
    sweep_ranks *ranks = NULL;
    plan cases = {0};
    collective_listen_for_transports();
    status outcome = agreement_join();
    if (outcome == STATUS_OK)
        outcome = agreement_reach(read_criteria(context->record, asked, &required));
    if (outcome == STATUS_OK)
        outcome = agreement_compare(asked->job_options);
    if (outcome == STATUS_OK)
        outcome = agreement_select_devices(context, "ranks");
    if (outcome == STATUS_OK)
        outcome = place(&context->devices, asked->ranks, &placed);
    if (outcome == STATUS_OK) {
        ranks = sweep_plan_ranks(&cases, &placed);
        ranks->stay_connected = true;
        outcome = agreement_reach(plan_cases(context, asked, &required, ranks, &cases));
    }
    if (outcome == STATUS_OK) {
        outcome = measure_cases(context, &cases, ranks);
        if (!agreement_is_silent() && !context->dry_run)
            curve_judge(context->record, &required.rules);
    }
    plan_clear(&cases);
    acceptance_criteria_clear(&required);
    return agreement_conclude(context, outcome);
}
