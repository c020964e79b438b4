#include "accept/check.h"
#include "accept/summary.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "cli/output/outputs.h"
#include "gemm/problem.h"

static const axis check_options[] = {
    {"level", 0, AXIS_CHOICE, .choices = CHECK_LEVEL_NAMES, .fallback = "quick", .value = "LEVEL",
     .help = "how thorough"},
    {"expect-gpus", 0, AXIS_COUNT, .zero = true, .max = 1e6, .value = "N",
     .help = "fail with fewer GPUs"},
    {"min-gflops", 0, AXIS_NUMBER, .value = "X", .help = "fail any product that is slower"},
    {"min-gbs", 0, AXIS_NUMBER, .value = "X", .help = "fail any transfer that is slower"},
    {"limits", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table of least rates: model, benchmark, dtype, min"},
    {"baseline", 0, AXIS_TEXT, .value = "FILE", .help = "a saved run to hold the rates against"},
    {"ignore", 0, AXIS_CHOICE, .many = true, .choices = "model,siblings", .value = "WHAT",
     .help = "do not hold the rates against this"},
    {"quiet", 'q', AXIS_FLAG, .help = "print only the last line"},
    {"verbose", 0, AXIS_FLAG, .help = "print every table, in place of the grid and the faults"},
    {"size", 0, AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .value = "N",
     .help = "M, N and K; a small product's speed cannot be judged"},
    {"dtype", 0, AXIS_DTYPE, .many = true, .value = "TYPE",
     .help = "in place of the level's types"},
    {"blas", 0, AXIS_TEXT, .value = "LIBRARY",
     .help = "a CBLAS library to measure in place of OpenBLAS"},
    {"duration", 0, AXIS_DURATION, .fallback = "12m", .value = "DURATION",
     .help = "of the burn of --level full; its pulsed load adds a twelfth"},
    {"fill", 0, AXIS_PERCENT, .zero = true, .max = 100, .value = "PERCENT",
     .help = "of the free memory to test (default: 90% of a GPU's, 80% of the host's); 0 for none"},
    /* The default is shorter than elsewhere, because Slurm kills a health check after a minute. */
    {"hang-timeout", 0, AXIS_DURATION, .fallback = "30s", .value = "DURATION",
     .help = "give up on a call that takes this much longer than its work can explain"},
    {0},
};

static status run_check(session *self) {
    const options *given = self->options;
    const check_request asked = {
        .level = (check_level)text_find(CHECK_LEVEL_NAMES, options_text(given, "level")),
        .products = gemm_options_products(given),
        .burn_seconds = options_real(given, "duration"),
        .fill_percent = options_real(given, "fill"),
        .expected_gpus =
            options_given(given, "expect-gpus") ? options_int(given, "expect-gpus") : -1,
        .min_gflops = options_real(given, "min-gflops"),
        .min_gbs = options_real(given, "min-gbs"),
        .limits_path = options_text(given, "limits"),
        .baseline_path = options_text(given, "baseline"),
        .replaces_baseline = outputs_replace(self->outputs, options_text(given, "baseline")),
        .ignore_model = options_has(given, "ignore", "model"),
        .ignore_siblings = options_has(given, "ignore", "siblings"),
    };
    if (asked.level != LEVEL_FULL && options_given(given, "duration"))
        return fail(STATUS_USAGE, "--duration is that of the burn, which only --level full has");
    self->summary_only = options_given(given, "quiet");
    self->fits_one_screen = !options_given(given, "verbose");
    status outcome = options_exclusive(given, "quiet", "verbose");
    return outcome == STATUS_OK ? check_measure(&self->context, &asked) : outcome;
}

const command check_command = {
    .name = "check",
    .order = 85,
    .summary = "is this node fit for work? A verdict, and its cause",
    .description =
        "Measures the node, verifies the results and reads the GPUs' health. It compares each rate "
        "with\n"
        "the model's expected rate, with any limits, and with the siblings (the node's other GPUs "
        "of that\n"
        "model). A slow result is measured again before it fails.\n"
        "  quick     seconds: bf16 and f32 products, copies, and the memory test if it is short\n"
        "  standard  about 2 minutes: every type, the memory test, the sustained rate, the links "
        "between GPUs\n"
        "  full      about 15 minutes: also a pulsed load, and a burn through every type\n"
        "mxfp8 and nvfp4 are measured only if --dtype names them.",
    .examples = "gemmbench check\n"
                "gemmbench check --expect-gpus 8 --quiet --save /var/log/gemmbench-%h.json\n"
                "gemmbench check --level standard --limits limits.csv --baseline last-month.json",
    .tables = (const axis *const[]){check_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .measures = true,
    .run = run_check,
    .summarize = accept_summarize,
};
