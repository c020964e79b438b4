/* The columns that a table of shapes may have, under the names that tuners and profilers use. */
#pragma once

#include "input/table_column.h"

typedef enum shape_column {
    SHAPE_M,
    SHAPE_N,
    SHAPE_K,
    SHAPE_NAME,
    SHAPE_BATCH,
    SHAPE_DTYPE,
    SHAPE_B_TYPE,
    SHAPE_TYPE,    /* the type in some tables, but the kind of layer in others */
    SHAPE_COMPUTE, /* tells tf32 from f32 */
    SHAPE_LAYOUT,
    SHAPE_TRANS_A,
    SHAPE_TRANS_B,
    SHAPE_LDA, /* shows that the table describes calls of a BLAS */
    /* CUTLASS gives each matrix a type and an order, as in f16:row. Elsewhere, B is the batch. */
    SHAPE_A,
    SHAPE_B,
    SHAPE_C,
    SHAPE_COLUMN_COUNT,
} shape_column;

/* A row of NULL ends it. Its numbers have no limit. */
extern const table_column shape_columns[SHAPE_COLUMN_COUNT + 1];

column_key shape_key(shape_column column);
