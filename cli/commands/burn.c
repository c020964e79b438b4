#include "gemm/burn/burn.h"
#include "accept/health.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "gemm/plan.h"

static const axis burn_options[] = {
    {"duration", 0, AXIS_DURATION, .fallback = "60s", .value = "DURATION",
     .help = "of the load; from 11 s on, the rate is the sustained one"},
    {"fill", 0, AXIS_PERCENT, .zero = true, .max = 100, .fallback = "90%", .value = "PERCENT",
     .help = "of a GPU's free memory, through which the outputs rotate"},
    {0},
};

static const gemm_defaults defaults = {.cpu_shape = {2048, 2048, 2048},
                                       .gpu_shape = BURN_GPU_SHAPE,
                                       .cpu_dtypes = "f32",
                                       .gpu_dtypes = "bf16"};

static status run_burn(session *self) {
    const gemm_products products = gemm_options_products(self->options);
    plan cases = {0};
    self->measuring.refreshes = true;
    self->conclude = accept_health_conclude;
    bool counted = options_given(self->options, "iterations");
    status outcome = options_exclusive(self->options, "duration", "iterations");
    if (outcome == STATUS_OK)
        outcome = gemm_options_check(self->options);
    if (outcome == STATUS_OK)
        outcome = gemm_prepare(&self->measuring, &products);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome == STATUS_OK)
        outcome = gemm_plan(&self->measuring, &products, &burn_benchmark, &defaults,
                            &self->measuring.devices, &cases);
    for (size_t i = 0; i < cases.count; i++)
        burn_configure(cases.cases[i], counted ? 0 : options_real(self->options, "duration"),
                       options_real(self->options, "fill"));
    if (outcome == STATUS_OK) {
        node_watch *watch = accept_health_begin(self);
        outcome = session_measure(self, &cases);
        accept_health_end(self, watch, NULL);
    }
    plan_clear(&cases);
    return outcome;
}

const command burn_command = {
    .name = "burn",
    .order = 90,
    .summary = "sustained load, with every output checked",
    .description = "Loads all the selected devices at once. The first product is verified, and "
                   "every later one is\n"
                   "compared with it bit for bit. The default is bf16 at 8192 x 8192 x 16384 on a "
                   "GPU, and f32 at\n"
                   "2048 x 2048 x 2048 on the CPU. Saved files are refreshed every few seconds.",
    .examples = "gemmbench burn\n"
                "gemmbench burn --duration 12h --save burn-%h.json\n"
                "gemmbench burn -b cuda:3 --dtype fp8 --fast-accum off --duration 10m",
    .tables = (const axis *const[]){burn_options, gemm_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .measures = true,
    .run = run_burn,
};
