#include "input/table_text.h"

#include "base/alloc.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uchardet.h>
#include <uniconv.h>
#include <unictype.h>
#include <unistr.h>

enum { DOS_END_OF_FILE = 0x1a, ZERO_WIDTH_SPACE = 0x200b, BYTE_ORDER_MARK = 0xfeff };

/* uchardet is sure of UTF-8 only after six characters beyond ASCII, and a table may have just one.
 * It is therefore shown the file this many times over. */
enum { SAMPLE_COPIES = 6 };

/* The encoding's name for iconv, for the caller to free. It is empty if uchardet cannot tell, which
 * iconv takes for ASCII. */
static char *encoding_of(const char *bytes, size_t size) {
    char *sample = xcalloc(SAMPLE_COPIES, size);
    for (size_t i = 0; i < SAMPLE_COPIES; i++)
        memcpy(sample + i * size, bytes, size);
    uchardet_t detector = uchardet_new();
    require_zero(uchardet_handle_data(detector, sample, SAMPLE_COPIES * size), "uchardet");
    uchardet_data_end(detector);
    char *name = xstrdup(uchardet_get_charset(detector));
    uchardet_delete(detector);
    free(sample);
    return name;
}

static char *normalised(const uint8_t *utf8, size_t length) {
    char *text = xmalloc(length + 1), *end = text;
    ucs4_t code = 0;
    for (size_t at = 0, taken; at < length; at += taken) {
        bool follows_return = code == '\r';
        taken = (size_t)u8_mbtouc(&code, utf8 + at, length - at);
        if (code == DOS_END_OF_FILE || code == ZERO_WIDTH_SPACE || code == BYTE_ORDER_MARK ||
            (code == '\n' && follows_return))
            continue;
        if (code == '\r')
            *end++ = '\n';
        else if (uc_is_general_category(code, UC_SPACE_SEPARATOR))
            *end++ = ' ';
        else
            end = mempcpy(end, utf8 + at, taken);
    }
    *end = '\0';
    return text;
}

static status convert(const char *encoding, const char *bytes, size_t size, char **text) {
    size_t length = 0;
    uint8_t *utf8 =
        u8_conv_from_encoding(encoding, iconveh_error, bytes, size, NULL, NULL, &length);
    status outcome = STATUS_OK;
    if (!utf8 && errno == EINVAL)
        outcome = fail(STATUS_USAGE,
                       "it seems to be in %s, which this system's iconv cannot convert; save it "
                       "as UTF-8",
                       encoding);
    else if (!utf8)
        outcome = fail(STATUS_USAGE, "its encoding is not recognised; save it as UTF-8 with a "
                                     "byte-order mark, or use ASCII characters only");
    else if (memchr(utf8, '\0', length))
        outcome = fail(STATUS_USAGE, "it holds a NUL byte, so it is either not text or UTF-16 with "
                                     "no byte-order mark; save it as UTF-8 CSV");
    else
        *text = normalised(utf8, length);
    free(utf8);
    return outcome;
}

static void note_assumption(const char *title, const char *encoding) {
    char *safe = text_printable(title);
    fprintf(stderr,
            "gemmbench: %s: read as %s; if letters look wrong, save it as UTF-8 with a byte-order "
            "mark\n",
            safe, encoding);
    free(safe);
}

status table_text_decode(const char *title, const char *bytes, size_t size, char **text) {
    if (size >= 4 && (!memcmp(bytes, "PK\3\4", 4) || !memcmp(bytes, "\xd0\xcf\x11\xe0", 4)))
        return fail(STATUS_USAGE, "%.400s: this is a workbook or an archive; save the table as CSV",
                    title);
    char *encoding = encoding_of(bytes, size);
    status outcome = convert(encoding, bytes, size, text);
    if (outcome != STATUS_OK)
        error_set("%.400s: %s", title, error_text());
    else if (*encoding && strcmp(encoding, "ASCII") != 0 && strncmp(encoding, "UTF-", 4) != 0)
        note_assumption(title, encoding);
    free(encoding);
    return outcome;
}
