#include "input/hostlist.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS " \t\n,;\"'"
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
        if (at && (*at == '-' || *at == ':')) /* Ansible writes node[01:64] */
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

size_t hostlist_entry_length(const char *text, const char *separators) {
    size_t length = 0;
    for (bool inside = false; text[length] && (inside || !strchr(separators, text[length]));
         length++)
        inside = text[length] == '[' || (inside && text[length] != ']');
    return length;
}

status hostlist_add_entry(const char *entry, json_t *names) {
    const char *user_end = strchr(entry, '@'), *name = user_end ? user_end + 1 : entry;
    if (strncmp(name, "node/", strlen("node/")) == 0)
        name += strlen("node/");
    /* A colon brings in a count of ranks, a port, or a setting such as ppn=8. */
    size_t length = hostlist_entry_length(name, ":");
    bool has_suffix =
        name[length] && (isdigit((unsigned char)name[length + 1]) || strchr(name + length, '='));
    char *bare = has_suffix ? xformat("%.*s", (int)length, name) : xstrdup(name);
    status outcome = *bare ? expand("", bare, names) : fail(STATUS_USAGE, "names no host");
    free(bare);
    return outcome == STATUS_OK ? outcome : fail(STATUS_USAGE, "'%.80s' %s", entry, error_text());
}

status hostlist_parse(const char *text, json_t **names) {
    json_t *list = json_array();
    status outcome = STATUS_OK;
    for (size_t length; outcome == STATUS_OK && *(text += strspn(text, SEPARATORS));
         text += length) {
        length = hostlist_entry_length(text, SEPARATORS);
        char *entry = xformat("%.*s", (int)length, text);
        outcome = hostlist_add_entry(entry, list);
        free(entry);
    }
    if (outcome == STATUS_OK && json_array_size(list) == 0)
        outcome = fail(STATUS_USAGE, "the list names no host");
    if (outcome == STATUS_OK)
        *names = json_incref(list);
    json_decref(list);
    return outcome;
}

host_key host_key_of(const char *name) {
    char *whole = text_lower_case(name);
    if (text_ends_with(whole, ".")) /* DNS ends a full name with a dot */
        whole[strlen(whole) - 1] = '\0';
    bool is_address = !whole[strspn(whole, DIGITS ".")];
    size_t length = is_address ? strlen(whole) : strcspn(whole, ".");
    return (host_key){whole, xformat("%.*s", (int)length, whole), whole + length};
}

void host_key_clear(host_key *self) {
    free(self->whole);
    free(self->label);
    *self = (host_key){0};
}
