#include "input/table_number.h"

#include "base/alloc.h"
#include "base/units.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* One to three digits, a point or a comma, and exactly three digits more. */
static bool is_ambiguous(const char *text) {
    size_t first = strspn(text, DIGITS);
    return first >= 1 && first <= 3 && *text != '0' && (text[first] == '.' || text[first] == ',') &&
           strspn(text + first + 1, DIGITS) == 3 && text[first + 4] == '\0';
}

/* The mark between thousands, or 0 if there is none. A lone point or comma is a decimal mark. */
static char thousands_mark(const char *text) {
    size_t first = strspn(text, DIGITS);
    char mark = text[first];
    if (first < 1 || first > 3 || *text == '0' || !mark || !strchr(".,' _", mark))
        return 0;
    if ((mark == '.' || mark == ',') && !strpbrk(text + first + 1, ".,"))
        return 0;
    return mark;
}

/* Rewrites the number as C spells it. Returns false if a mark between thousands is not
 * followed by three digits, or stands in the fraction. */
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

status table_number_parse(const char *text, double *number) {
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
