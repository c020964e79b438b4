/* The burn benchmark repeats one product, and compares every output with the first. Its cases have
 * the same parameters and settings as gemm's. */
#pragma once

#include "measure/plan.h"

#define SETTING_FILL "fill" /* the percentage of a GPU's free memory that holds outputs */

extern const benchmark burn_benchmark;
/* This compares every output in the same way, but reports a plain gemm result. */
extern const benchmark compared_gemm_benchmark;

#define BURN_GPU_SHAPE \
    { 8192, 8192, 16384 }

/* Makes a planned case last `seconds`, with its outputs rotating through `fill_percent` of a GPU's
 * free memory. If the burn is long enough, its first 10 s are checked but not timed, so that its
 * rate is the sustained one. */
void burn_configure(bench_case *spec, double seconds, double fill_percent);
