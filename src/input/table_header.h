/* Finds the header of a table, and says which of its cells name the columns that are wanted. */
#pragma once

#include "input/table_column.h"
#include "input/table_row.h"

enum { TABLE_MAX_COLUMNS = 256 };

typedef struct table_header {
    json_t *cells; /* NULL if no line names a column */
    row_cursor start, after;
    const table_column *columns[TABLE_MAX_COLUMNS]; /* for each cell, or NULL if it is not wanted */
} table_header;

/* The header is the first of the opening lines that names the most columns, and its separator is
 * the table's. The caller releases `cells`. */
table_header table_header_find(const char *text, const table_column *columns);
/* Refuses a header that is absent, names a column twice or lacks a required one. If `is_strict`, it
 * also refuses one that has any other column. */
MUST_CHECK status table_header_check(const table_header *self, const table_column *columns,
                                     bool is_strict);
/* Returns the name in a cell, which the header owns, or "" if there is none. */
const char *table_header_name(const table_header *self, size_t index);
/* Tells whether a row is the header again, as it is where files have been joined. */
bool table_header_is_repeated(const table_header *self, const json_t *cells);
