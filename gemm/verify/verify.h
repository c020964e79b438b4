/* Proves an output on the host, in time proportional to the matrices' size and in constant memory.
 * The inputs are made again from their rule, so a device that generated them wrongly fails too. */
#pragma once

#include "gemm/engines/engine.h"

typedef struct verify_request {
    /* C should be the product over its slice of K. With INIT_EXACT or i8, it must match exactly. */
    gemm_problem problem;
    accumulator accumulator;
    int partials;   /* if above 1: C is the sum of this many products, each rounded to its type */
    stream *stream; /* of the device that holds C */
    const void *c;  /* dense */
    int threads;    /* host threads that it may use */
} verify_request;

/* STATUS_WRONG says where and by how much. Waits for the stream first. */
MUST_CHECK status verify_product(const verify_request *request);
