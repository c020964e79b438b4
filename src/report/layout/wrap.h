/* Printable UTF-8 measured and broken in columns of a terminal, whatever the user's locale. */
#pragma once

#include <stddef.h>

size_t wrap_width(const char *text); /* 0 for NULL */
size_t wrap_longest_word(const char *text);

typedef struct wrap_line {
    const char *text;
    int bytes;
    size_t width;
} wrap_line;

/* Takes from *rest the next line that fits, broken between words where it can be, and at least one
 * character long. *rest becomes NULL after the last line, and then gives empty lines. */
wrap_line wrap_next(const char **rest, size_t width);
