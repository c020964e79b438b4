/* Splits the text of a table into rows of cells, and passes over its comments. */
#pragma once

#include "base/props.h"

/* The start of a line in text from table_text_decode. */
typedef struct row_cursor {
    const char *at;
    int64_t line;
    char separator;
} row_cursor;

bool row_is_comment(const row_cursor *self);
void row_skip_line(row_cursor *self);
/* Appends the cells of the next row to `cells`, without the spaces around them and without the
 * empty cells at its end, and moves past it. A quoted cell may span several lines. A comment or a
 * blank line has no cells. */
MUST_CHECK status row_split(row_cursor *self, json_t *cells);
/* Does the same for a table whose cells are words with spaces between them. `header` is the start
 * of the header's line, or NULL when that line itself is split. If the row has another number of
 * words than the header, a cell is empty or holds spaces. Each column then gets the word that lines
 * up with its name, or null if it is not clear which word that is. */
void row_split_words(row_cursor *self, const char *header, json_t *cells);
