#include "accept/memtest.h"

#include "accept/health.h"
#include "measure/measure.h"
#include "transfer/memtest/memtest.h"

static void plan_case(measure_context *context, const memtest_request *asked, device *target,
                      size_t threads_index, plan *cases) {
    int threads = (int)json_integer_value(json_array_get(measure_threads(context), threads_index));
    bench_case *added =
        memtest_plan_add(cases, target, threads, asked->fill_percent, context->settings);
    if (asked->bytes)
        props_set_int(added->params, KEY_SIZE_BYTES, asked->bytes);
    added->sampling.min_seconds = context->sampling.iterations ? 0 : asked->seconds;
    added->sampling.is_duration = true;
}

/* The CPU's cases for further thread counts would share one memory, so each of them runs alone. */
static void plan_cases(measure_context *context, const memtest_request *asked, plan *cases) {
    const device_list *devices = &context->devices;
    for (size_t i = 0; i < devices->count; i++)
        plan_case(context, asked, devices->items[i], 0, cases);
    if (measure_together(context, true))
        plan_join(cases, 0);
    size_t thread_counts = json_array_size(measure_threads(context));
    for (size_t i = 0; i < devices->count; i++)
        for (size_t j = 1; devices->items[i]->kind == DEVICE_CPU && j < thread_counts; j++)
            plan_case(context, asked, devices->items[i], j, cases);
}

status memtest_measure(measure_context *context, const memtest_request *asked) {
    if (!context->sampling.iterations)
        props_set_real(context->record->details, KEY_ASKED_SECONDS, asked->seconds);
    static const criteria rules = {0};
    context->refreshes = true;
    status outcome = measure_select_devices(context);
    if (outcome != STATUS_OK)
        return outcome;
    plan cases = {0};
    plan_cases(context, asked, &cases);
    node_watch *watch = accept_health_begin(context, &rules);
    outcome = measure_plan(context, &cases);
    accept_health_end(context, watch);
    plan_clear(&cases);
    return outcome;
}
