#include "accept/burn.h"
#include "accept/summary.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"

static const axis burn_options[] = {
    {"duration", 0, AXIS_DURATION, .fallback = "60s", .value = "DURATION",
     .help = "of the load; from 11 s on, the rate is the sustained one"},
    {"fill", 0, AXIS_PERCENT, .zero = true, .max = 100, .fallback = "90%", .value = "PERCENT",
     .help = "of a GPU's free memory, through which the outputs rotate"},
    {0},
};

static status run_burn(session *self) {
    const options *given = self->options;
    const burn_request asked = {
        .products = gemm_options_products(given),
        .seconds = options_real(given, "duration"),
        .fill_percent = options_real(given, "fill"),
    };
    status outcome = options_exclusive(given, "duration", "iterations");
    if (outcome == STATUS_OK)
        outcome = gemm_options_check(given);
    return outcome == STATUS_OK ? burn_measure(&self->context, &asked) : outcome;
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
    .summarize = accept_summarize,
};
