#include "accept/burn.h"

#include "accept/health.h"
#include "base/units.h"
#include "gemm/burn/plan.h"
#include "gemm/plan.h"
#include "judge/node/criteria.h"

/* A pulsed burn should be idle for half of its time. */
#define LEAST_IDLE_PERCENT 25

static const gemm_defaults steady = {.cpu_shape = {2048, 2048, 2048},
                                     .gpu_shape = {8192, 8192, 16384},
                                     .cpu_dtypes = "f32",
                                     .gpu_dtypes = "bf16"};

static status plan_burns(measure_context *context, const burn_request *asked, plan *cases) {
    gemm_defaults defaults = steady;
    burn_load load = {.seconds = context->sampling.iterations ? 0 : asked->seconds,
                      .fill_percent = asked->fill_percent,
                      .pulse_seconds = asked->pulse_seconds,
                      .rotates = asked->rotates,
                      .is_shared = asked->rotates};
    if (asked->rotates) {
        defaults.cpu_dtypes = BURN_CPU_TYPES;
        defaults.gpu_dtypes = burn_plan_gpu_types(&context->devices);
        defaults.gpu_wide_size = GEMM_GPU_WIDE_SIZE;
        /* Devices that are measured in turn each get the whole duration. */
        load.seconds *= measure_together(context, true) ? 1 : (double)context->devices.count;
    }
    status outcome =
        gemm_plan(context, &asked->products, &burn_benchmark, &defaults, &context->devices, cases);
    burn_plan_load(cases, 0, load);
    for (size_t i = 0; outcome == STATUS_OK && load.seconds > 0 && i < cases->count; i++) {
        double seconds = cases->cases[i]->sampling.min_seconds;
        if (asked->pulse_seconds > seconds)
            return fail(STATUS_USAGE,
                        "--pulse %s is longer than the %s that %s lasts; choose a shorter period "
                        "or a longer --duration",
                        format_seconds(asked->pulse_seconds).text, format_seconds(seconds).text,
                        asked->rotates ? "the turn of each type" : "the burn");
    }
    return outcome;
}

/* A product is never interrupted, so one that outlasts the idle half of a period fills it. */
static void warn_of_missed_pulses(const run *record, double period) {
    for (size_t i = 0; i < record->result_count; i++) {
        result *each = record->results[i];
        if (result_metric(each, KEY_IDLE) < LEAST_IDLE_PERCENT && each->seconds.median > period / 4)
            result_warn(each,
                        "the load hardly pulsed, because a product takes too much of a period; "
                        "choose a longer --pulse or a smaller --size");
    }
}

status burn_measure(measure_context *context, const burn_request *asked) {
    if (!context->sampling.iterations)
        props_set_real(context->record->details, KEY_ASKED_SECONDS, asked->seconds);
    acceptance_criteria required = {0};
    plan cases = {0};
    context->refreshes = true;
    status outcome = acceptance_criteria_load(asked->limits_path, NULL, &required);
    if (outcome == STATUS_OK)
        outcome = gemm_prepare(context, &asked->products);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(context);
    if (outcome == STATUS_OK)
        outcome = plan_burns(context, asked, &cases);
    if (outcome == STATUS_OK)
        outcome = acceptance_criteria_fit_plan(&required, context->record, &cases);
    if (outcome == STATUS_OK) {
        node_watch *watch = accept_health_begin(context, &required.rules);
        outcome = gemm_measure_plan(context, &cases);
        warn_of_missed_pulses(context->record, asked->pulse_seconds);
        accept_health_end(context, watch);
    }
    plan_clear(&cases);
    acceptance_criteria_clear(&required);
    return outcome;
}
