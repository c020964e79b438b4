#include "accept/burn.h"

#include "accept/health.h"
#include "gemm/burn/burn.h"
#include "gemm/plan.h"

static const gemm_defaults defaults = {.cpu_shape = {2048, 2048, 2048},
                                       .gpu_shape = BURN_GPU_SHAPE,
                                       .cpu_dtypes = "f32",
                                       .gpu_dtypes = "bf16"};

status burn_measure(measure_context *context, const burn_request *asked) {
    plan cases = {0};
    context->refreshes = true;
    status outcome = gemm_prepare(context, &asked->products);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(context);
    if (outcome == STATUS_OK)
        outcome = gemm_plan(context, &asked->products, &burn_benchmark, &defaults,
                            &context->devices, &cases);
    double seconds = context->sampling.iterations ? 0 : asked->seconds;
    for (size_t i = 0; i < cases.count; i++)
        burn_configure(cases.cases[i], seconds, asked->fill_percent);
    if (outcome == STATUS_OK) {
        node_watch *watch = accept_health_begin(context);
        outcome = gemm_measure_plan(context, &cases);
        accept_health_end(context, watch, &(criteria){0});
    }
    plan_clear(&cases);
    return outcome;
}
