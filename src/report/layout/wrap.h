/* Measures and wraps printable UTF-8 in a terminal's columns, whatever the user's locale. */
#pragma once

#include <stddef.h>

size_t wrap_width(const char *text); /* NULL has a width of 0. */
size_t wrap_longest_word(const char *text);

typedef struct wrap_line {
    const char *text;
    int bytes;
    size_t width;
} wrap_line;

/* Takes from *rest the next line that fits. The line is broken between words if possible, and has
 * at least one character. After the last line *rest is NULL, and further calls give empty lines. */
wrap_line wrap_next(const char **rest, size_t width);
