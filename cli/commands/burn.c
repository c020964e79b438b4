#include "accept/burn.h"
#include "accept/summary.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"

#define SHORTEST_PERIOD_SECONDS 1e-3

static const axis burn_options[] = {
    {"duration", 0, AXIS_DURATION, .fallback = "60s", .value = "DURATION",
     .help = "of the load; from 11 s on, the rate is the sustained one"},
    {"fill", 0, AXIS_PERCENT, .zero = true, .max = 100, .fallback = "90%", .value = "PERCENT",
     .help = "of a GPU's free memory, through which the outputs rotate"},
    {"limits", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table of least rates: model, benchmark, dtype, min"},
    {"rotate", 0, AXIS_FLAG,
     .help = "go through every type that the device has, and through seeds"},
    {"pulse", 0, AXIS_DURATION, .value = "PERIOD",
     .help = "full load for half of each period and idle for the rest, on all devices in step"},
    {0},
};

static status run_burn(session *self) {
    const options *given = self->options;
    const burn_request asked = {
        .products = gemm_options_products(given),
        .seconds = options_real(given, "duration"),
        .fill_percent = options_real(given, "fill"),
        .pulse_seconds = options_given(given, "pulse") ? options_real(given, "pulse") : 0,
        .limits_path = options_text(given, "limits"),
        .rotates = options_given(given, "rotate"),
    };
    if (options_given(given, "pulse") && asked.pulse_seconds < SHORTEST_PERIOD_SECONDS)
        return fail(STATUS_USAGE, "--pulse: the period must be at least 1 ms");
    status outcome = options_exclusive(given, "duration", "iterations");
    if (outcome == STATUS_OK)
        outcome = gemm_options_check(given);
    return outcome == STATUS_OK ? burn_measure(&self->context, &asked) : outcome;
}

const command burn_command = {
    .name = "burn",
    .order = 90,
    .summary = "sustained load, with every output checked",
    .description =
        "Loads all the selected devices at once. The first product is verified, and "
        "every later one is\n"
        "compared with it bit for bit. The default is bf16 at 8192 x 8192 x 16384 on a "
        "GPU, and f32 at\n"
        "2048 x 2048 x 2048 on the CPU. A fault or a slowdown is logged and saved within seconds.",
    .examples = "gemmbench burn\n"
                "gemmbench burn --duration 12h --save burn-%h.json\n"
                "gemmbench burn --rotate --duration 1h\n"
                "gemmbench burn --pulse 2s --duration 10m\n"
                "gemmbench burn -b cuda:3 --dtype fp8 --fast-accum off --duration 10m",
    .tables = (const axis *const[]){burn_options, gemm_options, batch_options, device_options,
                                    grouping_options, sampling_options, run_options, output_options,
                                    NULL},
    .measures = true,
    .run = run_burn,
    .summarize = accept_summarize,
};
