/* The matrix products that the user asked for. */
#pragma once

#include "base/props.h"

#define OPTION_FAST_ACCUM "fast-accum"

typedef struct gemm_products {
    /* {name: [values]} for any of size, m, n, k, batch, dtype, layout, init, engine and fast-accum.
     * Other names are ignored. Every combination of the values is a product. */
    const json_t *axes;
    const char *shapes_path; /* a table of shapes in place of size, m, n and k, or NULL */
    const char *blas;        /* a CBLAS library in place of OpenBLAS, or NULL */
    bool is_quiet;           /* Another rank tells the user what is left out of the table. */
} gemm_products;
