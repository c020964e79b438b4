#include "report/markup.h"

#include <stdbool.h>
#include <string.h>

/* XML forbids U+FFFE and U+FFFF, even when they are escaped. */
static bool starts_with_noncharacter(const char *text) {
    return strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0;
}

void markup_put_text(FILE *out, const char *text) {
    for (; text && *text; text++)
        switch (*text) {
        case '<':
            fputs("&lt;", out);
            break;
        case '>':
            fputs("&gt;", out);
            break;
        case '&':
            fputs("&amp;", out);
            break;
        case '"':
            fputs("&quot;", out);
            break;
        default:
            if (starts_with_noncharacter(text)) {
                fputc('?', out);
                text += 2;
            } else {
                fputc(*text, out);
            }
        }
}
