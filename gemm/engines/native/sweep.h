/* Runs a microkernel over rows of A and one packed block of B, and deals with the edges of C. */
#pragma once

#include "gemm/engines/native/kernel.h"

/* Strides are in bytes. */
typedef struct sweep {
    const kernel *micro;
    const char *a, *b;
    char *c;
    size_t a_stride, panel_bytes, c_stride;
    size_t rows, columns, steps;
    bool accumulate;
} sweep;

/* The rows of tiles in `part`. */
void sweep_run(const sweep *self, span part);
