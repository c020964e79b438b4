/* Turns a row of shape_columns into the product that it describes, in gemmbench's terms. */
#pragma once

#include "input/shape_columns.h"
#include "input/table.h"

/* What the rows of one table share. */
typedef struct shape_reader {
    const json_t *headings; /* as in table_contents */
    const json_t *options;  /* Its keys dtype, layout and batch take the place of a row's own. */
    int64_t max_count;      /* of a dimension or a batch */
    bool is_used[SHAPE_COLUMN_COUNT];
    bool is_overruled[SHAPE_COLUMN_COUNT]; /* for SHAPE_DTYPE, SHAPE_LAYOUT and SHAPE_BATCH */
    bool has_exchanged;                    /* A row was column-major, so m and n changed places. */
} shape_reader;

shape_reader shape_reader_of(const table_contents *table, const json_t *options, int64_t max_count);
/* Sets m, n and k in `shape`, and any of name, dtype, layout and batch that the row gives. Every
 * error is STATUS_USAGE. */
MUST_CHECK status shape_row_read(shape_reader *self, const json_t *row, json_t *shape);
