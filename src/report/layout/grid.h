/* A table of text, before a format draws it. It owns its text, which is printable: see
 * text_printable. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum tone { TONE_PLAIN, TONE_FAINT, TONE_STRONG, TONE_GOOD, TONE_WARN, TONE_BAD } tone;

enum {
    COLUMN_KEY = 1,   /* says which row it is; keys come first */
    COLUMN_RIGHT = 2, /* numbers */
    GRID_GAP = 2,     /* between columns of plain text */
};

typedef struct grid_cell {
    char *text; /* NULL if it is empty */
    tone tone;
} grid_cell;

typedef struct grid_column {
    char *title;
    unsigned flags;
    bool used; /* a column with no text is not drawn */
} grid_column;

typedef struct grid_row {
    grid_cell *cells;
    grid_cell remark; /* follows the keys, where the figures would be */
    char *group;      /* the title of the group that starts here, "" for a gap, or NULL */
} grid_row;

typedef struct grid {
    grid_column *columns;
    size_t column_count;
    grid_row *rows;
    size_t row_count, row_capacity;
} grid;

/* All columns are added before the first row. Returns its position. */
size_t grid_add_column(grid *self, const char *title, unsigned flags);
void grid_add_row(grid *self);
/* These fill the last row. NULL leaves it empty; grid_take frees `text`. */
void grid_set(grid *self, size_t column, tone shade, const char *text);
void grid_take(grid *self, size_t column, tone shade, char *text);
void grid_set_remark(grid *self, tone shade, const char *text);
void grid_start_group(grid *self, const char *title);
bool grid_has_remarks(const grid *self);
void grid_clear(grid *self);

/* In columns of a terminal, with titles broken between words. */
size_t grid_column_width(const grid *self, size_t column);
size_t grid_width(const grid *self);
