#include "input/hostlist.h"

#include "base/alloc.h"
#include "input/table.h"
#include "input/table_text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t,;\"'"
#define DIGITS "0123456789"

enum { LONGEST_NAME = 253, MOST_DIGITS = 18 };

/* Returns the text after the number, or NULL if there is no number. */
static const char *take_number(const char *text, long long *number, int *width) {
    size_t digits = strspn(text, DIGITS);
    if (digits == 0 || digits > MOST_DIGITS)
        return NULL;
    *number = strtoll(text, NULL, 10);
    *width = (int)digits;
    return text + digits;
}

/* Adds every name that is `stem` followed by an expansion of `rest`. Each level of the recursion
 * lengthens the stem, so the limit on a name's length also limits the depth. */
static status expand(const char *stem, const char *rest, json_t *names) {
    size_t plain = 0;
    while (isalnum((unsigned char)rest[plain]) || (rest[plain] && strchr("._-", rest[plain])))
        plain++;
    if (strlen(stem) + plain > LONGEST_NAME)
        return fail(STATUS_USAGE, "is longer than a host name can be");
    if (!rest[plain]) {
        if (json_array_size(names) == HOSTLIST_MAX_HOSTS)
            return fail(STATUS_USAGE, "takes the list past %d hosts", HOSTLIST_MAX_HOSTS);
        list_add(names, json_sprintf("%s%s", stem, rest));
        return STATUS_OK;
    }
    const char *close = strchr(rest + plain, ']');
    if (rest[plain] != '[' || !close)
        return fail(STATUS_USAGE, "is not a host name, nor a range such as node[001-064]");
    status outcome = STATUS_OK;
    for (const char *at = rest + plain; at != close && outcome == STATUS_OK;) {
        long long first = 0, last = 0;
        int width = 0, last_width;
        at = take_number(at + 1, &first, &width);
        last = first;
        if (at && *at == '-')
            at = take_number(at + 1, &last, &last_width);
        if (!at || (*at != ',' && at != close) || last < first)
            return fail(STATUS_USAGE,
                        "needs rising numbers in its brackets, such as [001-064,070]");
        for (long long number = first; number <= last && outcome == STATUS_OK; number++) {
            char *longer = xformat("%s%.*s%0*lld", stem, (int)plain, rest, width, number);
            outcome = expand(longer, close + 1, names);
            free(longer);
        }
    }
    return outcome;
}

/* The length of the entry at `text`. A comma between brackets does not end it. */
static size_t entry_length(const char *text) {
    size_t length = 0;
    for (bool inside = false; text[length] && (inside || !strchr(SEPARATORS, text[length]));
         length++)
        inside = text[length] == '[' || (inside && text[length] != ']');
    return length;
}

static status parse_line(char *line, json_t *names) {
    line[strcspn(line, "#")] = '\0';
    while (*(line += strspn(line, SEPARATORS))) {
        size_t length = entry_length(line);
        char *entry = xformat("%.*s", (int)length, line);
        status outcome = expand("", entry, names);
        if (outcome != STATUS_OK)
            error_set("'%.80s' %s", entry, error_text());
        free(entry);
        if (outcome != STATUS_OK)
            return outcome;
        line += length;
    }
    return STATUS_OK;
}

status hostlist_parse(const char *title, const char *bytes, size_t size, json_t **names) {
    char *text;
    if (table_text_decode(title, bytes, size, &text) != STATUS_OK)
        return STATUS_USAGE;
    json_t *list = json_array();
    status outcome = STATUS_OK;
    char *rest = text;
    for (int64_t line = 1; rest && outcome == STATUS_OK; line++)
        if (parse_line(strsep(&rest, "\n"), list) != STATUS_OK)
            outcome = table_blame(title, line);
    if (outcome == STATUS_OK && json_array_size(list) == 0)
        outcome = fail(STATUS_USAGE, "%s names no host", title);
    if (outcome == STATUS_OK)
        *names = json_incref(list);
    json_decref(list);
    free(text);
    return outcome;
}
