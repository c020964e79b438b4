/* The options that gemm, shard and burn share, and their expansion into cases. */
#pragma once

#include "cli/session.h"

/* size, m, n, k, shapes, dtype, layout, init, engine, blas, fast-accum */
extern const axis gemm_options[];

/* What a command uses where the user says nothing. */
typedef struct gemm_defaults {
    int64_t cpu_shape[3], gpu_shape[3];  /* m, n, k */
    const char *cpu_dtypes, *gpu_dtypes; /* comma-separated */
} gemm_defaults;

/* Which devices measure one combination at the same time. */
typedef enum gemm_grouping {
    GEMM_IN_TURN,
    GEMM_TOGETHER,
    GEMM_GPUS_TOGETHER, /* the CPU, which must come last among the devices, is measured alone */
} gemm_grouping;

/* Refuses bad combinations and reads --shapes, before any driver starts. Puts blas and the shapes
 * in the session's settings. */
MUST_CHECK status gemm_options_check(session *self);
/* Adds a case of `kind` for every combination on each of `devices`, with the parameters of
 * gemm_params and, in its settings, the engine. The devices of one combination follow one another.
 * A type that was not asked for makes a CASE_DEFAULT. */
MUST_CHECK status gemm_options_plan(session *self, const benchmark *kind,
                                    const gemm_defaults *defaults, const device_list *devices,
                                    gemm_grouping grouping, plan *cases);
