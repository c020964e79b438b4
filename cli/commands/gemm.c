#include "base/clock.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "gemm/benchmark.h"
#include "gemm/engines/engine.h"
#include "gemm/search/search.h"

static const gemm_defaults defaults = {{4096, 4096, 4096}, {4096, 4096, 4096}, "f16", "f16"};

static const axis own_options[] = {
    {"search", 0, AXIS_DURATION, .value = "DURATION",
     .help = "find the fastest shape and algorithm within this time, and measure that"},
    {"algorithm", 0, AXIS_COUNT, .value = "N",
     .help = "on a GPU, the Nth that cuBLASLt offers (default: the fastest in a short race)"},
    {0},
};

static status pin_algorithm(session *self) {
    if (!options_given(self->options, "algorithm"))
        return STATUS_OK;
    props_set_int(self->measuring.settings, SETTING_ALGORITHM,
                  options_int(self->options, "algorithm"));
    for (size_t i = 0; i < self->measuring.devices.count; i++)
        if (self->measuring.devices.items[i]->kind != DEVICE_CPU)
            return STATUS_OK;
    return fail(STATUS_USAGE, "--algorithm chooses among cuBLASLt's, but no GPU is selected");
}

static status run_gemm(session *self) {
    double search_end = clock_now() + options_real(self->options, "search");
    plan cases = {0};
    status outcome = search_check_options(self->options);
    if (outcome == STATUS_OK)
        outcome = gemm_options_check(self);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome == STATUS_OK)
        outcome = pin_algorithm(self);
    /* A search rests the GPU before every measurement. */
    props_set_bool(self->measuring.settings, SETTING_RESTED,
                   !options_given(self->options, "search"));
    if (outcome == STATUS_OK)
        outcome = gemm_options_plan(
            self, &gemm_benchmark, &defaults, &self->measuring.devices,
            measure_together(&self->measuring, true) ? GEMM_TOGETHER : GEMM_IN_TURN, &cases);
    if (outcome == STATUS_OK && options_given(self->options, "search"))
        search_measure(self, &cases, search_end);
    else if (outcome == STATUS_OK)
        outcome = session_measure(self, &cases);
    plan_clear(&cases);
    return outcome;
}

const command gemm_command = {
    .name = "gemm",
    .order = 20,
    .summary = "matrix products of any shape, type and layout",
    .description =
        "Times C = A.B and verifies the output. The default is f16 at 4096 x 4096 x 4096, "
        "on all the\nselected devices at once.",
    .examples = "gemmbench gemm --size 1024:8192:x2 --dtype bf16,f32\n"
                "gemmbench gemm -m 4096 -n 1 -k 14336 --layout nn,nt --output csv\n"
                "gemmbench gemm -b cpu --dtype f32 --engine blas,native --threads 1,2\n"
                "gemmbench gemm -b cuda:0 --dtype bf16 --search 60s",
    .tables = (const axis *const[]){gemm_options, own_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .benchmark = &gemm_benchmark,
    .measures = true,
    .run = run_gemm,
};
