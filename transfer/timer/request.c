#include "transfer/timer/request.h"

#include "measure/measure.h"
#include "transfer/timer/timer.h"

status timer_measure(measure_context *context, const json_t *durations) {
    status outcome = measure_select_devices(context);
    if (outcome != STATUS_OK)
        return outcome;
    plan cases = {0};
    for (size_t i = 0; i < json_array_size(durations); i++) {
        size_t first = cases.count;
        for (size_t j = 0; j < context->devices.count; j++) {
            bench_case *added = plan_add(&cases, &timer_benchmark, context->devices.items[j], NULL,
                                         context->settings);
            props_set_real(added->params, KEY_DURATION,
                           json_number_value(json_array_get(durations, i)));
        }
        if (measure_together(context, false))
            plan_join(&cases, first);
    }
    outcome = measure_plan(context, &cases);
    plan_clear(&cases);
    return outcome;
}
