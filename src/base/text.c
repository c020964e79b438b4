#include "base/text.h"

#include "base/alloc.h"
#include "base/random.h"
#include "base/sizes.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

static bool steers_terminal(ucs4_t character) {
    return uc_is_general_category_withtable(character, UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Zl |
                                                           UC_CATEGORY_MASK_Zp) ||
           uc_is_property_bidi_control(character);
}

static char *clean(const char *text, bool printable) {
    static const char replacement[] = u8"\ufffd";
    char *out = xmalloc(strlen(replacement) * strlen(text) + 1), *end = out;
    while (*text) {
        ucs4_t character = 0;
        int length = u8_strmbtouc(&character, (const uint8_t *)text);
        if (length < 0)
            end = stpcpy(end, replacement);
        else if (printable && steers_terminal(character))
            *end++ = '?';
        else
            end = mempcpy(end, text, (size_t)length);
        text += length < 0 ? 1 : length;
    }
    *end = '\0';
    return out;
}

char *text_valid(const char *text) {
    return clean(text, false);
}

char *text_printable(const char *text) {
    return clean(text, true);
}

char *text_lower_case(const char *text) {
    char *copy = xstrdup(text);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

char *text_shell_word(const char *text) {
    bool plain = *text != '\0';
    for (const char *c = text; *c; c++)
        plain = plain && (isalnum((unsigned char)*c) || strchr("_-+=.,:/%@", *c));
    if (plain)
        return xstrdup(text);
    char *out = xmalloc(4 * strlen(text) + 3), *end = out;
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    memcpy(end, "'", 2);
    return out;
}

/* The entry after this one, or NULL. */
static const char *next_entry(const char *entry) {
    const char *comma = strchr(entry, ',');
    return comma ? comma + 1 : NULL;
}

int text_find(const char *names, const char *name) {
    size_t length = strlen(name);
    for (int position = 0; names; names = next_entry(names), position++)
        if (strcspn(names, ",") == length && strncasecmp(names, name, length) == 0)
            return position;
    return -1;
}

char *text_entry(const char *names, int position) {
    for (; names && position > 0; position--)
        names = next_entry(names);
    return names && position == 0 ? xformat("%.*s", (int)strcspn(names, ","), names) : NULL;
}

enum { LONGEST_NAME = 40 };

/* How many insertions, deletions, replacements and swaps of neighbours turn `a` into `b`. Letter
 * case is ignored. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    if (a_length > LONGEST_NAME || b_length > LONGEST_NAME)
        return SIZE_MAX;
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = cost[i - 1][j - 1] + (strncasecmp(a + i - 1, b + j - 1, 1) != 0);
                best = size_min(best, size_min(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = size_min(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

char *text_suggestion(const char *names, const char *prefix, const char *typed) {
    /* The start of a name is likelier than its end, as fp4 is of nvfp4, and that than a slip. */
    enum { START = 1, END, SLIP };
    /* A suggestion must be nearer than `least`, which allows a longer word more mistakes. */
    size_t length = strlen(typed), least = SLIP * (length < 3 ? 1 : 2 + length / 4);
    const char *nearest = NULL;
    for (; names; names = next_entry(names)) {
        size_t name_length = strcspn(names, ",");
        size_t distance = SLIP * edit_distance(names, name_length, typed, length);
        if (length >= 3 && strncasecmp(names, typed, length) == 0)
            distance = size_min(distance, START);
        else if (length >= 3 && name_length > length &&
                 strncasecmp(names + name_length - length, typed, length) == 0)
            distance = END;
        if (distance < least) {
            least = distance;
            nearest = names;
        }
    }
    if (!nearest)
        return xstrdup("");
    return xformat(" (did you mean %s%.*s?)", prefix, (int)strcspn(nearest, ","), nearest);
}

bool text_read_line(const char *path, char *line, size_t capacity) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = fgets(line, (int)capacity, file) != NULL;
    if (found)
        line[strcspn(line, "\n")] = '\0';
    return fclose(file) == 0 && found;
}

void text_append(char **text, const char *separator, const char *part) {
    if (!part)
        return;
    char *longer = *text ? xformat("%s%s%s", *text, separator, part) : xstrdup(part);
    free(*text);
    *text = longer;
}

bool text_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), tail = strlen(ending);
    return length > tail && strcmp(text + length - tail, ending) == 0;
}

uint64_t text_hash(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return random_mix64(hash + 1);
}
