#include "measure/axis.h"

#include "base/alloc.h"
#include "base/dtype.h"
#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Longer than any run, and short enough for a time_t. */
#define LONGEST_SECONDS 1e9

static bool is_whole(const axis *row) {
    return row->kind == AXIS_COUNT || row->kind == AXIS_BYTES;
}

static char *describe_numbers(const axis *row) {
    static const char *const forms[] = {
        [AXIS_COUNT] = "a whole number",
        [AXIS_BYTES] = "a whole size such as 4096, 64KiB or 1GB",
        [AXIS_DURATION] = "a time such as 500us, 20ms, 90s, 15m or 2h",
        [AXIS_NUMBER] = "a number",
        [AXIS_PERCENT] = "a percentage",
    };
    const char *least = row->zero ? "from 0" : is_whole(row) ? "from 1" : "above 0";
    if (row->max > 0)
        return xformat("%s, %s up to %.0f", forms[row->kind], least, row->max);
    return xformat("%s, %s", forms[row->kind], least);
}

static status refuse(const axis *row, const char *text, const char *why) {
    return fail(STATUS_USAGE, "%s%s '%.80s': %s", row->name[1] ? "--" : "-", row->name, text, why);
}

static status refuse_value(const axis *row, const char *text, const char *allowed,
                           const char *hint) {
    char *why = xformat("expected %s%s", allowed, hint);
    status outcome = refuse(row, text, why);
    free(why);
    return outcome;
}

static status parse_quantity(const axis *row, const char *text, json_t **value) {
    int64_t whole = 0;
    double real = 0;
    bool valid = row->kind == AXIS_COUNT   ? parse_count(text, &whole)
                 : row->kind == AXIS_BYTES ? parse_bytes(text, &whole)
                 : row->kind == AXIS_DURATION
                     ? parse_duration(text, &real) && real < LONGEST_SECONDS
                 : row->kind == AXIS_PERCENT ? parse_percent(text, &real)
                                             : parse_number(text, &real);
    double size = is_whole(row) ? (double)whole : real;
    if (!valid || (size == 0 && !row->zero) || (row->max > 0 && size > row->max)) {
        char *allowed = describe_numbers(row);
        status outcome = refuse_value(row, text, allowed, "");
        free(allowed);
        return outcome;
    }
    *value = is_whole(row) ? json_integer(whole) : json_real(real);
    return STATUS_OK;
}

static status parse_choice(const axis *row, const char *text, json_t *values) {
    const char *choices = row->choices ? row->choices : DTYPE_INPUT_NAMES;
    dtype type;
    /* Any choice that is a type, such as a kernel's f32, goes by that type's other names too. */
    bool is_type = text_find(choices, text) < 0 && dtype_parse(text, &type);
    char *name = text_entry(choices, text_find(choices, is_type ? dtype_name(type) : text));
    if (name) {
        list_add_once(values, name);
        free(name);
        return STATUS_OK;
    }
    char *allowed = xformat("one of %s", choices);
    char *hint = is_type ? xstrdup("") : text_suggestion(choices, "", text);
    status outcome = refuse_value(row, text, allowed, hint);
    free(hint);
    free(allowed);
    return outcome;
}

/* Whole ranges are stepped in integers, which a double cannot hold past 2^53. */
static void step_whole(int64_t at, int64_t last, int64_t step, bool times, json_t *values) {
    while (at <= last && json_array_size(values) <= MAX_CASES) {
        list_add(values, json_integer(at));
        if (times ? __builtin_mul_overflow(at, step, &at) : __builtin_add_overflow(at, step, &at))
            break;
    }
}

static void step_real(double first, double last, double step, bool times, json_t *values) {
    for (int i = 0; json_array_size(values) <= MAX_CASES; i++) {
        double at = times ? first * pow(step, i) : first + step * i;
        if (!isfinite(at) || at / (1 + 1e-12) > last)
            break;
        list_add(values, json_real(at));
    }
}

/* `parts` are first, last and step; `text` is the whole, for errors. */
static status parse_range(const axis *row, const char *text, char *parts[3], json_t *values) {
    bool times = parts[2][0] == 'x' || parts[2][0] == 'X';
    axis step_row = {.name = row->name, .kind = times ? AXIS_COUNT : row->kind, .zero = true};
    json_t *first = NULL, *last = NULL, *step = NULL;
    status outcome = parse_quantity(row, parts[0], &first);
    if (outcome == STATUS_OK)
        outcome = parse_quantity(row, parts[1], &last);
    if (outcome == STATUS_OK && parse_quantity(&step_row, parts[2] + times, &step) != STATUS_OK)
        outcome = refuse(row, text, "expected FIRST:LAST:STEP, with a step such as 1024 or x2");
    double from = json_number_value(first), by = json_number_value(step);
    if (outcome == STATUS_OK && (times ? by < 2 || from == 0 : by == 0))
        outcome = refuse(row, text, "the range never ends: use a step above 0, or x2 or more");
    size_t before = json_array_size(values);
    if (outcome == STATUS_OK && is_whole(row))
        step_whole(json_integer_value(first), json_integer_value(last), json_integer_value(step),
                   times, values);
    else if (outcome == STATUS_OK)
        step_real(from, json_number_value(last), by, times, values);
    if (outcome == STATUS_OK && json_array_size(values) == before && before <= MAX_CASES)
        outcome = refuse(row, text, "the range is empty: its first value is above its last");
    json_decref(step);
    json_decref(last);
    json_decref(first);
    return outcome;
}

static status parse_item(const axis *row, const char *text, json_t *values) {
    if (row->kind == AXIS_CHOICE || row->kind == AXIS_DTYPE)
        return parse_choice(row, text, values);
    if (!row->many || !strchr(text, ':')) {
        json_t *value;
        status outcome = parse_quantity(row, text, &value);
        if (outcome == STATUS_OK)
            list_add(values, value);
        return outcome;
    }
    char *copy = xstrdup(text), *rest = copy, *parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = strsep(&rest, ":");
    status outcome =
        parts[2] && !rest
            ? parse_range(row, text, parts, values)
            : refuse(row, text, "expected FIRST:LAST:STEP, such as 1024:8192:1024 or 1024:8192:x2");
    free(copy);
    return outcome;
}

status axis_parse(const axis *row, const char *text, json_t *values) {
    if (row->kind == AXIS_TEXT) {
        if (!*text)
            return refuse(row, text, "the value is empty");
        list_add(values, json_string_nocheck(text)); /* a path need not be UTF-8 */
        return STATUS_OK;
    }
    if (!row->many)
        return parse_item(row, text, values);
    status outcome = STATUS_OK;
    char *copy = xstrdup(text);
    for (char *rest = copy; rest && outcome == STATUS_OK;) {
        const char *item = strsep(&rest, ",");
        if (!*item && *text)
            outcome = refuse(row, text, "the list has an empty entry");
        else if (item[0] == '0' && item[1] >= '0' && item[1] <= '9' && item != copy)
            outcome = refuse(row, text, "a comma separates values; it cannot mark thousands");
        else
            outcome = parse_item(row, item, values);
        if (outcome == STATUS_OK && json_array_size(values) > MAX_CASES)
            outcome = refuse(row, text, "more than 100,000 cases");
    }
    free(copy);
    return outcome;
}

json_t *axes_pick(const json_t *axes, const char *const *names) {
    json_t *picked = json_object();
    for (; *names; names++)
        if (json_object_get(axes, *names))
            props_set(picked, *names, json_incref(json_object_get(axes, *names)));
    return picked;
}

status axes_expand(const json_t *axes, json_t **combinations) {
    const char *name;
    json_t *values;
    double total = 1;
    json_object_foreach ((json_t *)axes, name, values) {
        total *= fmax(1, (double)json_array_size(values));
    }
    if (total > MAX_CASES)
        return fail(STATUS_USAGE, "the options multiply to %.0f cases; at most 100,000 are allowed",
                    total);
    json_t *list = json_array();
    for (size_t index = 0; index < (size_t)total; index++) {
        json_t *combination = json_object();
        size_t stride = (size_t)total;
        json_object_foreach ((json_t *)axes, name, values) {
            size_t count = json_array_size(values);
            if (count == 0)
                continue;
            stride /= count;
            props_set(combination, name,
                      json_incref(json_array_get(values, index / stride % count)));
        }
        list_add(list, combination);
    }
    *combinations = list;
    return STATUS_OK;
}

status axes_expand_named(const json_t *axes, const char *const *names, json_t **combinations) {
    json_t *picked = axes_pick(axes, names);
    status outcome = axes_expand(picked, combinations);
    json_decref(picked);
    return outcome;
}
