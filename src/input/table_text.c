#include "input/table_text.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define REPLACEMENT 0xfffd

typedef enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG, WINDOWS_1252 } encoding;

typedef struct source {
    const unsigned char *at, *end; /* *end is NUL */
    encoding encoding;
} source;

static encoding encoding_of(const unsigned char *bytes, size_t size) {
    if (size >= 2 && ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1])))
        return UTF16_LITTLE;
    if (size >= 2 && ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1])))
        return UTF16_BIG;
    for (size_t at = 0, length; at < size && bytes[at]; at += length)
        if ((length = text_utf8_length((const char *)bytes + at)) == 0)
            return WINDOWS_1252;
    return UTF8;
}

/* Half a unit at the end reads as NUL, which is refused. */
static uint32_t next_utf16_unit(source *self) {
    const unsigned char *pair = self->at;
    if (self->end - pair < 2) {
        self->at = self->end;
        return 0;
    }
    self->at += 2;
    return self->encoding == UTF16_BIG ? pair[0] << 8 | pair[1] : pair[1] << 8 | pair[0];
}

static uint32_t next_utf16(source *self) {
    uint32_t high = next_utf16_unit(self);
    if (high < 0xd800 || high > 0xdfff)
        return high;
    source after = *self;
    uint32_t low = next_utf16_unit(&after);
    if (high > 0xdbff || low < 0xdc00 || low > 0xdfff)
        return REPLACEMENT;
    *self = after;
    return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

static uint32_t next_character(source *self) {
    static const uint16_t windows[32] = u"€\ufffd‚ƒ„…†‡ˆ‰Š‹Œ\ufffdŽ\ufffd"
                                        u"\ufffd‘’“”•–—˜™š›œ\ufffdžŸ";
    if (self->encoding == UTF16_LITTLE || self->encoding == UTF16_BIG)
        return next_utf16(self);
    size_t length = text_utf8_length((const char *)self->at);
    uint32_t code = *self->at++;
    if (self->encoding == WINDOWS_1252 || length < 2)
        return code >= 0x80 && code < 0xa0 ? windows[code - 0x80] : code;
    for (code &= 0x7fU >> length; length > 1; length--)
        code = code << 6 | (*self->at++ & 0x3f);
    return code;
}

static char *put_utf8(char *to, uint32_t code) {
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> 6 * more);
    while (more-- > 0)
        *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return to;
}

static bool is_odd_space(uint32_t code) {
    return code == 0xa0 || (code >= 0x2000 && code <= 0x200a) || code == 0x202f || code == 0x3000;
}

static bool is_invisible(uint32_t code) {
    return code == 0xfeff || code == 0x200b || code == 0x1a; /* DOS ended a file with the last */
}

status table_text_decode(const char *bytes, size_t size, char **text) {
    if (size >= 4 && (!memcmp(bytes, "PK\3\4", 4) || !memcmp(bytes, "\xd0\xcf\x11\xe0", 4)))
        return fail(STATUS_USAGE, "this is a workbook or an archive; save the table as CSV");
    unsigned char *copy = xcalloc(size + 1, 1);
    memcpy(copy, bytes, size);
    source from = {copy, copy + size, encoding_of(copy, size)};
    char *plain = xcalloc(size + 1, 3), *to = plain;
    uint32_t code = ' ';
    while (from.at < from.end && code != 0) {
        uint32_t previous = code;
        code = next_character(&from);
        if (!is_invisible(code) && !(code == '\n' && previous == '\r'))
            to = put_utf8(to, code == '\r' ? '\n' : is_odd_space(code) ? ' ' : code);
    }
    free(copy);
    if (code == 0) {
        free(plain);
        return fail(STATUS_USAGE, "it holds a NUL byte, so it is not text; save it as UTF-8 CSV");
    }
    *text = plain;
    return STATUS_OK;
}

static bool is_ambiguous(const char *text) {
    size_t first = strspn(text, DIGITS);
    return first >= 1 && first <= 3 && *text != '0' && (text[first] == '.' || text[first] == ',') &&
           strspn(text + first + 1, DIGITS) == 3 && text[first + 4] == '\0';
}

/* The mark between thousands, or 0. One point or comma alone is a decimal one. */
static char thousands_mark(const char *text) {
    size_t first = strspn(text, DIGITS);
    char mark = text[first];
    if (first < 1 || first > 3 || *text == '0' || !mark || !strchr(".,' _", mark))
        return 0;
    if ((mark == '.' || mark == ',') && !strpbrk(text + first + 1, ".,"))
        return 0;
    return mark;
}

/* Rewrites the number as C spells it. False if a group of thousands is not of three digits. */
static bool respell(const char *text, char *to) {
    char mark = thousands_mark(text);
    bool in_fraction = false;
    for (; *text; text++) {
        if (*text == mark && (in_fraction || strspn(text + 1, DIGITS) != 3))
            return false;
        if (*text == mark)
            continue;
        in_fraction = in_fraction || *text == '.' || *text == ',';
        *to++ = (char)(*text == ',' ? '.' : *text);
    }
    *to = '\0';
    return true;
}

status table_text_number(const char *text, double *number) {
    if (is_ambiguous(text)) {
        int first = (int)strspn(text, DIGITS);
        return fail(STATUS_USAGE, "'%s' is ambiguous; write %.*s%s, or %.*s.%s0 for the fraction",
                    text, first, text, text + first + 1, first, text, text + first + 1);
    }
    if (*text == '0' && strspn(text, DIGITS) > 1)
        return fail(STATUS_USAGE,
                    "'%.40s' starts with 0, like part of a number that a comma has split; "
                    "write numbers without separators between thousands",
                    text);
    char *plain = xstrdup(text);
    bool valid = respell(text, plain) && parse_number(plain, number);
    free(plain);
    return valid ? STATUS_OK : fail(STATUS_USAGE, "'%.40s' is not a number above 0", text);
}
