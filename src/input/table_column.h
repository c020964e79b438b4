/* Describes a column that the reader of a table wants. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum column_kind {
    COLUMN_TEXT,
    COLUMN_COUNT,  /* a whole number above 0 */
    COLUMN_NUMBER, /* above 0 */
} column_kind;

typedef struct table_column {
    /* The column's own name, and then any others that it goes by, with commas between them. If a
     * header has several of them, the earliest in this list is the column. Letter case does not
     * matter, except that a capital here demands one, and _ stands for a space or a hyphen too.
     * NULL ends a list of columns. */
    const char *name;
    column_kind kind;
    bool required; /* in the header and in every row */
    double max;    /* the largest number allowed, or 0 for no limit */
} table_column;

typedef struct column_key {
    char text[32];
} column_key;

/* Returns the column's own name, under which a row holds its cell. */
column_key table_column_key(const table_column *self);
/* Returns the position of `typed` among the column's names, or -1. */
int table_column_rank(const table_column *self, const char *typed);
