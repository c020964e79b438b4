/* The burn benchmark repeats one product, and compares every output with the first. Its cases have
 * the same parameters and settings as gemm's, and a pulsed one also has the parameter `pulse`. */
#pragma once

#include "measure/benchmark.h"

#define SETTING_FILL "fill" /* the percentage of a GPU's free memory that holds outputs */
#define SETTING_ROTATES_SEEDS "rotates_seeds" /* the inputs change from time to time */
#define SETTING_LATER_TYPE "later_type"       /* it becomes the fact KEY_IS_LATER_TYPE */

extern const benchmark burn_benchmark;
/* This compares every output in the same way, but reports a plain gemm result. */
extern const benchmark compared_gemm_benchmark;
