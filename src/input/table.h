/* Tables that people type in an editor or save from a spreadsheet. It takes UTF-8, UTF-16 and
 * Windows-1252; any line ends; commas, semicolons or tabs; quotes; columns in any order and letter
 * case; titles above the header; blank rows and # comments. What could be read in two ways is
 * refused. */
#pragma once

#include "base/props.h"

enum { TABLE_MAX_BYTES = 1 << 20 };

typedef enum column_kind {
    COLUMN_TEXT,
    COLUMN_COUNT,  /* a whole number above 0 */
    COLUMN_NUMBER, /* above 0 */
} column_kind;

typedef struct table_column {
    const char *name; /* NULL ends a list */
    column_kind kind;
    bool required; /* in the header and in every row */
    double max;    /* 0 for none */
} table_column;

/* A new list, never empty, with an object for each row: its cells that are not empty, by column,
 * and its `line`. Every error is STATUS_USAGE, and starts with `title` and any line. */
MUST_CHECK status table_parse(const char *title, const char *bytes, size_t size,
                              const table_column *columns, json_t **rows);
MUST_CHECK status table_read(const char *path, const table_column *columns, json_t **rows);
/* The bytes of a typed file or a pipe, within the size limit, for the caller to free. */
MUST_CHECK status table_read_bytes(const char *path, char **bytes, size_t *size);
/* Puts "TITLE, line N: " before the present error, and gives STATUS_USAGE. */
MUST_CHECK status table_blame(const char *title, int64_t line);
