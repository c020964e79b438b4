#include "base/alloc.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "gemm/benchmark.h"
#include "gemm/problem.h"
#include "gemm/request.h"

static const axis own_options[] = {
    {"model", 0, AXIS_TEXT, .value = "FILE",
     .help = "time the projections of a Hugging Face model: its config.json or its folder"},
    {"tokens", 0, AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .fallback = "1,512",
     .value = "N", .help = "how many tokens go through the model of --model at once"},
    {"search", 0, AXIS_DURATION, .value = "DURATION",
     .help = "find the fastest shape and algorithm within this time, and measure that"},
    {"algorithm", 0, AXIS_COUNT, .value = "N",
     .help = "on a GPU, the Nth that cuBLASLt offers (default: the fastest in a short race)"},
    {0},
};

static status check_model_options(const options *given) {
    static const char *const set_by_model[] = {"size", "m", "n", "k", "shapes", "search", "batch"};
    if (options_given(given, "tokens") && !options_given(given, "model"))
        return fail(STATUS_USAGE, "--tokens needs --model; to set the rows of one product, use -m");
    status outcome = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(set_by_model) && outcome == STATUS_OK; i++)
        outcome = options_exclusive(given, "model", set_by_model[i]);
    return outcome;
}

static status check_options(const options *given) {
    static const char *const chosen_by_search[] = {"size", "m", "n", "k", "shapes", "algorithm"};
    status outcome = check_model_options(given);
    for (size_t i = 0; i < COUNT_OF(chosen_by_search) && outcome == STATUS_OK; i++)
        outcome = options_exclusive(given, "search", chosen_by_search[i]);
    return outcome == STATUS_OK ? gemm_options_check(given) : outcome;
}

static status run_gemm(session *self) {
    const options *given = self->options;
    const gemm_request asked = {
        .products = gemm_options_products(given),
        .algorithm = options_int(given, "algorithm"),
        .search_seconds = options_real(given, "search"),
        .model_path = options_text(given, "model"),
        .token_counts = options_list(given, "tokens"),
    };
    status outcome = check_options(given);
    return outcome == STATUS_OK ? gemm_measure(&self->context, &asked) : outcome;
}

const command gemm_command = {
    .name = "gemm",
    .order = 20,
    .summary = "matrix products of any shape, type and layout",
    .description =
        "Times C = A.B and verifies the last output. The default is f16 at 4096 x 4096 x 4096, "
        "on all the\nselected devices at once.",
    .examples = "gemmbench gemm --size 1024:8192:x2 --dtype bf16,f32\n"
                "gemmbench gemm -m 4096 -n 1 -k 14336 --layout nn,nt --output csv\n"
                "gemmbench gemm -b cpu --dtype f32 --engine blas,native --threads 1,2\n"
                "gemmbench gemm --model config.json --tokens 1,4096\n"
                "gemmbench gemm -b cuda:0 --dtype bf16 --search 60s",
    .tables = (const axis *const[]){gemm_options, batch_options, own_options, device_options,
                                    grouping_options, sampling_options, run_options, output_options,
                                    NULL},
    .benchmark = &gemm_benchmark,
    .measures = true,
    .run = run_gemm,
};
