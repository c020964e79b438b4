/* The gemm benchmark, and the form of its cases. */
#pragma once

#include "measure/plan.h"

/* What every benchmark that reports as gemm has in common, so that their results compare. */
#define GEMM_BENCHMARK_FIELDS                                                                  \
    .name = BENCHMARK_GEMM, .unit = UNIT_GFLOPS, .work_counts = "2*M*N*K", .has_regime = true, \
    .sampling = {.warmup = 1, .warmup_seconds = 0.1, .min_iters = 5, .min_seconds = 1}

/* A flag that asks for the metric of gemm/rested.h. gemm/engines/engine.h has further settings. */
#define SETTING_RESTED "measure_rested"

extern const benchmark gemm_benchmark;

/* A new object of parameters for one device, from `chosen`: m, n, k and dtype, and perhaps layout,
 * init, threads, fast_accum and name. What is absent gets the device's default; what does not apply
 * to the device is left out. */
json_t *gemm_params(const device *target, const json_t *chosen);
