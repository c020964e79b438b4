#include "report/layout/wrap.h"

#include <stdbool.h>
#include <unistr.h>
#include <uniwidth.h>

/* Moves past one character, and gives its width. A stray byte or a control character counts as one
 * column. */
static size_t step(const char **at) {
    ucs4_t character = 0;
    int length = u8_strmbtouc(&character, (const uint8_t *)*at);
    int width = length > 0 ? uc_width(character, "UTF-8") : -1;
    *at += length > 0 ? length : 1;
    return width < 0 ? 1 : (size_t)width;
}

size_t wrap_width(const char *text) {
    size_t width = 0;
    while (text && *text)
        width += step(&text);
    return width;
}

size_t wrap_longest_word(const char *text) {
    size_t longest = 0, width = 0;
    while (*text) {
        bool space = *text == ' ';
        width += step(&text);
        if (space)
            width = 0;
        if (width > longest)
            longest = width;
    }
    return longest;
}

wrap_line wrap_next(const char **rest, size_t width) {
    const char *start = *rest ? *rest : "", *at = start;
    wrap_line line = {.text = start}, to_last_space = line;
    while (*at) {
        if (*at == ' ' && at > start && at[-1] != ' ')
            to_last_space = line;
        size_t wider = line.width + step(&at);
        if (wider > width && line.bytes) {
            if (to_last_space.bytes)
                line = to_last_space;
            break;
        }
        line.bytes = (int)(at - start);
        line.width = wider;
    }
    at = start + line.bytes;
    while (*at == ' ')
        at++;
    *rest = *at ? at : NULL;
    return line;
}
