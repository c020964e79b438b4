/* The `burn` command's work: a sustained load with every output checked, and the GPUs' health. */
#pragma once

#include "gemm/products.h"
#include "measure/context.h"

typedef struct burn_request {
    gemm_products products;
    double seconds;          /* unless the context's sampling has a number of iterations */
    double fill_percent;     /* of a GPU's free memory, through which the outputs rotate */
    double pulse_seconds;    /* the period of the load, or 0 for a steady one */
    const char *limits_path; /* or NULL */
    bool rotates;            /* through types and seeds, which then share the duration */
} burn_request;

MUST_CHECK status burn_measure(measure_context *context, const burn_request *asked);
