/* A sweep runs a microkernel over rows of A and one packed block of B, tile by tile, including the
 * partial tiles at the edges of C. */
#pragma once

#include "gemm/engines/native/kernel.h"

/* Strides are in bytes. */
typedef struct sweep {
    const kernel *microkernel;
    const char *a, *b;
    char *c;
    size_t a_stride, panel_bytes, c_stride;
    size_t rows, columns, steps;
    bool accumulate;
} sweep;

/* Computes the rows of tiles whose numbers are in `part`. */
void sweep_run(const sweep *self, span part);
