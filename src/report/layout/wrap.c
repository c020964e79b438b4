#include "report/layout/wrap.h"

#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <wchar.h>

static locale_t utf8_locale;

static void utf8_locale_open(void) {
    utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* What the C library does not know counts as wide, which can only shorten a line. */
static size_t code_width(uint32_t code) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int width = -1;
    if (pthread_once(&once, utf8_locale_open) == 0 && utf8_locale) {
        locale_t before = uselocale(utf8_locale);
        width = wcwidth((wchar_t)code);
        uselocale(before);
    }
    if (width < 0)
        return code < 0x1100 ? 1 : 2;
    return (size_t)width;
}

/* Moves past one character, and gives its width. */
static size_t step(const char **at) {
    const unsigned char *bytes = (const unsigned char *)*at;
    size_t length = bytes[0] < 0x80 ? 1 : text_utf8_length(*at);
    *at += length ? length : 1;
    if (length <= 1)
        return 1;
    uint32_t code = bytes[0] & (0xFFU >> (length + 1));
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    return code_width(code);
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
