/* Reads tables that people type in an editor, save from a spreadsheet or paste from a terminal. It
 * accepts the usual encodings; any line ends; commas, semicolons, tabs, bars or spaces; quotes;
 * columns in any order and letter case; titles above the header; blank rows, rules and # comments.
 * What could be read in two ways is refused. */
#pragma once

#include "base/props.h"
#include "input/table_column.h"

enum { TABLE_MAX_BYTES = 1 << 20 };

#define KEY_LINE "line"

/* Gives a new list, never empty, with an object for each row. The object holds the cells that are
 * not empty, under their columns' names, and the row's line number under KEY_LINE. A column that is
 * not in `columns` is refused. Every error is STATUS_USAGE, and starts with `title` and the line
 * number, if there is one. */
MUST_CHECK status table_parse(const char *title, const char *bytes, size_t size,
                              const table_column *columns, json_t **rows);
MUST_CHECK status table_read(const char *path, const table_column *columns, json_t **rows);

/* What to pick from a table that was made for another purpose, and so has other columns too. */
typedef struct table_form {
    const table_column *columns;
    /* Tells whether a line above the header is a title, although it reads as a row. It may be NULL
     * if the required columns show that well enough. */
    bool (*is_title)(const json_t *row);
} table_form;

typedef struct table_contents {
    json_t *rows;     /* as table_parse gives them */
    json_t *headings; /* maps each column that was found to its name in the header */
    json_t *others;   /* the names of the other columns */
    int64_t header_line;
    bool is_spaced; /* Spaces separate the columns. */
} table_contents;

table_contents table_contents_create(void);
void table_contents_clear(table_contents *self);
/* These two take text from table_text_decode. The caller clears `contents`, even after an error. */
bool table_has_header(const char *text, const table_column *columns);
MUST_CHECK status table_pick(const char *title, const char *text, const table_form *form,
                             table_contents *contents);

/* Reads a file or a pipe of at most `most` bytes. The caller frees `bytes`. */
MUST_CHECK status table_read_bytes(const char *path, size_t most, char **bytes, size_t *size);
/* Reads at most TABLE_MAX_BYTES, and gives them as table_text_decode does. */
MUST_CHECK status table_read_text(const char *path, char **text);
/* Puts "TITLE, line N: " before the present error, and gives STATUS_USAGE. */
MUST_CHECK status table_blame(const char *title, int64_t line);
