#include "cli/options/gemm_options.h"

#include "base/alloc.h"
#include "gemm/engines/engine.h"

#define DIMENSION AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .value = "N"

const axis gemm_options[] = {
    {"size", 0, DIMENSION, .help = "M, N and K at once"},
    {"m", 'm', DIMENSION, .help = "rows of A and C"},
    {"n", 'n', DIMENSION, .help = "columns of B and C"},
    {"k", 'k', DIMENSION, .help = "columns of A and rows of B"},
    {"shapes", 0, AXIS_TEXT, .value = "FILE",
     .help = "a table with the columns m, n, k and, if wanted, name, dtype, layout, batch"},
    {"dtype", 0, AXIS_DTYPE, .many = true, .value = "TYPE", .help = "of A and B"},
    {"layout", 0, AXIS_CHOICE, .many = true, .choices = GEMM_LAYOUT_NAMES, .value = "LAYOUT",
     .help =
         "A and B as they are or transposed (nn, but nt for types of 8 bits or fewer on a GPU)"},
    {"init", 0, AXIS_CHOICE, .many = true, .choices = GEMM_INIT_NAMES, .fallback = "uniform",
     .value = "KIND", .help = "the inputs' values"},
    {"engine", 0, AXIS_CHOICE, .many = true, .choices = ENGINE_NAMES, .value = "ENGINE",
     .help = "what multiplies, if not the best for the device and type"},
    {"blas", 0, AXIS_TEXT, .value = "LIBRARY",
     .help = "a CBLAS library to measure in place of OpenBLAS"},
    {OPTION_FAST_ACCUM, 0, AXIS_CHOICE, .many = true, .choices = "off,on", .fallback = "off,on",
     .value = "MODE", .help = "fast accumulation, for fp8 on a GPU"},
    {0},
};

const axis batch_options[] = {
    {KEY_BATCH, 0, AXIS_COUNT, .many = true, .max = GEMM_MAX_BATCH, .value = "N",
     .help =
         "independent products of the shape in one call, each with its own inputs (default: 1)"},
    {0},
};

static const char *const dimensions[] = {"m", "n", "k"};

static status check_blas_is_used(const options *given) {
    if (options_given(given, "blas") && options_given(given, "engine") &&
        !options_has(given, "engine", "blas"))
        return fail(STATUS_USAGE, "--blas would not be measured, since --engine leaves out blas");
    return STATUS_OK;
}

status gemm_options_check(const options *given) {
    status outcome = options_exclusive(given, "size", "shapes");
    if (outcome == STATUS_OK)
        outcome = check_blas_is_used(given);
    for (size_t i = 0; i < COUNT_OF(dimensions) && outcome == STATUS_OK; i++) {
        outcome = options_exclusive(given, "size", dimensions[i]);
        if (outcome == STATUS_OK)
            outcome = options_exclusive(given, "shapes", dimensions[i]);
    }
    return outcome;
}

gemm_products gemm_options_products(const options *given) {
    return (gemm_products){
        .axes = given->values,
        .shapes_path = options_text(given, "shapes"),
        .blas = options_text(given, "blas"),
    };
}
