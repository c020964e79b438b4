#include "input/table_text.h"

#include "base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <magic.h>
#include <stdlib.h>
#include <string.h>
#include <uniconv.h>
#include <unictype.h>
#include <unistr.h>

enum { DOS_END_OF_FILE = 0x1a, ZERO_WIDTH_SPACE = 0x200b, BYTE_ORDER_MARK = 0xfeff };

/* Has libmagic name the encoding, and gives iconv's name for it, which the caller frees. */
static char *encoding_of(const char *bytes, size_t size) {
    magic_t detector = magic_open(MAGIC_MIME_ENCODING);
    /* Naming an encoding needs none of libmagic's database of file types. */
    require_zero(!detector || magic_load(detector, "/dev/null"), "magic_load");
#ifdef MAGIC_PARAM_ENCODING_MAX
    /* From version 5.40 on, libmagic looks at only 64 KiB unless it is told otherwise. Older ones
     * look at everything, and refuse this call. */
    (void)magic_setparam(detector, MAGIC_PARAM_ENCODING_MAX, &size);
#endif
    /* libmagic names no encoding for text that holds a control character, such as the Ctrl-Z with
     * which DOS ends a file, so it is shown spaces in their place. */
    char *shown = xmalloc(size + 1);
    for (size_t i = 0; i < size; i++)
        shown[i] = (char)(bytes[i] && iscntrl((unsigned char)bytes[i]) ? ' ' : bytes[i]);
    const char *found = magic_buffer(detector, shown, size);
    /* libmagic names the forms of Unicode, but no code page. We support one, Windows-1252. */
    char *name = xstrdup(found && strncmp(found, "utf-", 4) == 0 ? found : "windows-1252");
    magic_close(detector);
    free(shown);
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

status table_text_decode(const char *title, const char *bytes, size_t size, char **text) {
    if (size >= 4 && (!memcmp(bytes, "PK\3\4", 4) || !memcmp(bytes, "\xd0\xcf\x11\xe0", 4)))
        return fail(STATUS_USAGE, "%.400s: this is a workbook or an archive; save the table as CSV",
                    title);
    char *encoding = encoding_of(bytes, size);
    size_t length = 0;
    uint8_t *utf8 =
        u8_conv_from_encoding(encoding, iconveh_question_mark, bytes, size, NULL, NULL, &length);
    status outcome = STATUS_OK;
    if (!utf8)
        outcome = fail(STATUS_USAGE, "%.400s: it cannot be read as %s (%s); save it as UTF-8",
                       title, encoding, strerror(errno));
    else if (memchr(utf8, '\0', length))
        outcome = fail(STATUS_USAGE,
                       "%.400s: it holds a NUL byte, so it is either not text or UTF-16 with no "
                       "byte-order mark; save it as UTF-8 CSV",
                       title);
    else
        *text = normalised(utf8, length);
    free(utf8);
    free(encoding);
    return outcome;
}
