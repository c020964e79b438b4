#include "cli/options/options.h"

#include "base/alloc.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const axis *find_row(const axis *const *tables, const char *name, char letter) {
    for (; *tables; tables++)
        for (const axis *row = *tables; row->name; row++)
            if (name ? strcmp(row->name, name) == 0 : row->letter == letter)
                return row;
    return NULL;
}

bool options_row_in_effect(const axis *const *tables, const axis *row) {
    return find_row(tables, row->name, 0) == row;
}

static status refuse_unknown(const axis *const *tables, const char *word) {
    char *names = xstrdup("help");
    for (const axis *const *table = tables; *table; table++)
        for (const axis *row = *table; row->name; row++)
            text_append(&names, ",", row->name);
    char *typed = xformat("%.*s", (int)strcspn(word, "="), word);
    char *hint = text_suggestion(names, "--", typed + strspn(typed, "-"));
    status outcome =
        fail(STATUS_USAGE, "unknown option '%.80s'%s; --help lists the options", typed, hint);
    free(hint);
    free(typed);
    free(names);
    return outcome;
}

/* The row of --name, --name=value, -n or -nVALUE. `attached` is the value within the word, or
 * NULL. */
static const axis *split_word(const axis *const *tables, const char *word, const char **attached) {
    const char *name = word + (word[1] == '-' ? 2 : 1), *equals = strchr(name, '=');
    char *bare = xformat("%.*s", (int)strcspn(name, "="), name);
    const axis *row = find_row(tables, bare, 0);
    free(bare);
    *attached = equals ? equals + 1 : NULL;
    if (word[1] == '-')
        return row;
    if (row && row->name[1]) /* -size is a slip for --size, not -s with the value "ize" */
        return NULL;
    *attached = word[2] ? word + 2 + (word[2] == '=') : NULL;
    return find_row(tables, NULL, word[1]);
}

static status take_value(options *self, const axis *row, const char *text) {
    if (row->kind == AXIS_FLAG && text)
        return fail(STATUS_USAGE, "--%s takes no value, but got '%.80s'", row->name, text);
    if (row->kind != AXIS_FLAG && !text)
        return fail(STATUS_USAGE, "--%s needs a value: %s", row->name, row->value);
    /* As is usual, the last of a repeated single option counts. */
    if (!row->many || !options_list(self, row->name))
        props_set(self->values, row->name, json_array());
    return text ? axis_parse(row, text, options_list(self, row->name)) : STATUS_OK;
}

static status take_defaults(options *self, const axis *const *tables) {
    status outcome = STATUS_OK;
    for (const axis *const *table = tables; *table; table++)
        for (const axis *row = *table; row->name && outcome == STATUS_OK; row++)
            if (row->fallback && !options_given(self, row->name) &&
                options_row_in_effect(tables, row))
                outcome = take_value(self, row, row->fallback);
    return outcome;
}

status options_parse(const axis *const *tables, int count, char **words, options *parsed) {
    options self = {json_object(), json_object(), json_array()};
    status outcome = STATUS_OK;
    bool only_operands = false;
    for (int i = 0; i < count && outcome == STATUS_OK; i++) {
        const char *word = words[i], *text;
        if (only_operands || word[0] != '-' || !word[1]) {
            list_add(self.operands, json_string_nocheck(word));
            continue;
        }
        only_operands = strcmp(word, "--") == 0;
        if (only_operands)
            continue;
        const axis *row = split_word(tables, word, &text);
        if (!row) {
            outcome = refuse_unknown(tables, word);
            break;
        }
        /* A forgotten value must not swallow the next option. */
        if (!text && row->kind != AXIS_FLAG && i + 1 < count && strncmp(words[i + 1], "--", 2) != 0)
            text = words[++i];
        outcome = take_value(&self, row, text);
        props_set_bool(self.given, row->name, true);
    }
    if (outcome == STATUS_OK)
        outcome = take_defaults(&self, tables);
    if (outcome == STATUS_OK)
        *parsed = self;
    else
        options_clear(&self);
    return outcome;
}

void options_clear(options *self) {
    json_decref(self->values);
    json_decref(self->given);
    json_decref(self->operands);
    *self = (options){0};
}

bool options_given(const options *self, const char *name) {
    return props_bool(self->given, name);
}

json_t *options_list(const options *self, const char *name) {
    return json_object_get(self->values, name);
}

int64_t options_int(const options *self, const char *name) {
    return json_integer_value(json_array_get(options_list(self, name), 0));
}

double options_real(const options *self, const char *name) {
    const json_t *value = json_array_get(options_list(self, name), 0);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *options_text(const options *self, const char *name) {
    return json_string_value(json_array_get(options_list(self, name), 0));
}

bool options_has(const options *self, const char *name, const char *choice) {
    return list_has(options_list(self, name), choice);
}

status options_exclusive(const options *self, const char *one, const char *other) {
    if (options_given(self, one) && options_given(self, other))
        return fail(STATUS_USAGE, "%s%s and %s%s cannot be used together", one[1] ? "--" : "-", one,
                    other[1] ? "--" : "-", other);
    return STATUS_OK;
}
