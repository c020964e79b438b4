/* Carries out the `kernel` command, which sweeps over copy kernels. */
#pragma once

#include "measure/context.h"

/* The JSON values are lists, and every combination of them is a case. */
typedef struct kernel_request {
    json_t *methods, *modes;
    json_t *sizes; /* bytes of input, each at least KERNEL_WIDE_BYTES */
    /* These are for the stride kernel alone. `out_types` and `block_counts` may be NULL. */
    json_t *types, *out_types, *block_sizes, *block_counts;
    bool chose_launch; /* the user gave block sizes or counts, which only a GPU has */
} kernel_request;

MUST_CHECK status kernel_measure(measure_context *context, const kernel_request *asked);
