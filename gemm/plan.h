/* Turns the products that the user asked for into cases. */
#pragma once

#include "gemm/products.h"
#include "measure/measure.h"

/* A size for f32 and f64, which small cards run slowly. It still gives the largest GPU several
 * waves of tiles. */
#define GEMM_GPU_WIDE_SIZE 4096

/* What a feature uses where the user says nothing. */
typedef struct gemm_defaults {
    int64_t cpu_shape[3], gpu_shape[3];  /* m, n, k */
    const char *cpu_dtypes, *gpu_dtypes; /* comma-separated */
    /* If this is not 0, it takes the place of `gpu_shape` for f32 and f64. */
    int64_t gpu_wide_size;
    bool cpu_alone; /* the CPU is measured after the GPUs, even when they are measured at once */
} gemm_defaults;

/* Reads the table of shapes, and refuses too many combinations, before any driver starts. It tells
 * the user what it leaves out of the table, and puts the shapes and the BLAS library in the
 * context's settings. */
MUST_CHECK status gemm_prepare(measure_context *context, const gemm_products *asked);
/* Adds a case of `kind` for every combination on each of `devices`, with the parameters of
 * gemm_params. The devices of one combination are one group, unless the user asked for them in
 * turn. A case whose type is a default is CASE_DEFAULT. */
MUST_CHECK status gemm_plan(const measure_context *context, const gemm_products *asked,
                            const benchmark *kind, const gemm_defaults *defaults,
                            const device_list *devices, plan *cases);
/* Does measure_plan, judges each result for which an algorithm gave wrong answers, and then calls
 * yardstick_apply. */
MUST_CHECK status gemm_measure_plan(measure_context *context, const plan *cases);
