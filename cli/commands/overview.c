/* The command that runs when none is named. */
#include "overview/overview.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "gemm/problem.h"

static const axis overview_options[] = {
    {"size", 0, AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .value = "N",
     .help = "M, N and K of the products (default: 8192 on a GPU, 2048 on the CPU)"},
    {"dtype", 0, AXIS_DTYPE, .many = true, .value = "TYPE",
     .help = "in place of f16, bf16 and f32"},
    {"blas", 0, AXIS_TEXT, .value = "LIBRARY",
     .help = "a CBLAS library to measure in place of OpenBLAS"},
    {0},
};

static status run_overview(session *self) {
    const gemm_products products = gemm_options_products(self->options);
    return overview_measure(&self->context, &products);
}

const command overview_command = {
    .name = "",
    .summary = "the devices, GEMM in f16, bf16 and f32, and the main copies",
    .description =
        "Measures matrix products and copies on CPUs and NVIDIA GPUs, verifies the results, and "
        "says\nwhether they are normal. With no command it gives an overview in about ten seconds.",
    .examples = "gemmbench\n"
                "gemmbench --size=4096 --dtype=f16\n"
                "gemmbench check --save %h.json",
    .tables = (const axis *const[]){overview_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .measures = true,
    .run = run_overview,
};
