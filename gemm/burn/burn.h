/* The burn benchmark: one product again and again, with every output compared with the first. Its
 * cases have the parameters and settings of gemm's. */
#pragma once

#include "measure/plan.h"

#define SETTING_FILL "fill" /* the percentage of a GPU's free memory that holds outputs */

extern const benchmark burn_benchmark;
/* Compares every output in the same way, but gives the result of a plain "gemm". */
extern const benchmark compared_gemm_benchmark;

#define BURN_GPU_SHAPE \
    { 8192, 8192, 16384 }

/* Makes a planned case last `seconds`, with outputs rotating through `fill_percent` of a GPU's free
 * memory. Given time enough, its rate is the sustained one: the first 10 s are checked but not
 * timed. */
void burn_configure(bench_case *spec, double seconds, double fill_percent);
