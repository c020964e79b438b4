#include "record/field.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/keys.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* These endings of a name give its unit. Where `unit` is empty, the value's own text shows it. */
static const struct {
    const char *ending, *unit;
} endings[] = {
    {"_bytes", ""},    {"_seconds", ""},        {"_percent", ""}, {"_mhz", " MHz"},
    {"_gbs", " GB/s"}, {"_gflops", " GFLOP/s"}, {"_w", " W"},     {"_c", " C"},
};

/* The values of these fields are clear without their names. */
static const char *const self_evident[] = {
    KEY_HOST,   KEY_DEVICE, KEY_SHAPE, KEY_PATH, KEY_DTYPE,      KEY_TYPE, KEY_REGIME,
    KEY_METHOD, KEY_MEMORY, KEY_MODE,  KEY_OP,   KEY_SIZE_BYTES, NULL};

static char *with_spaces(char *title) {
    for (char *at = strchr(title, '_'); at; at = strchr(at, '_'))
        *at = ' ';
    return title;
}

/* Returns the length of the name without an ending that gives its unit, and sets *unit. */
static int stem_length(const char *name, const char **unit) {
    *unit = "";
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(name, endings[i].ending)) {
            *unit = endings[i].unit;
            return (int)(strlen(name) - strlen(endings[i].ending));
        }
    return (int)strlen(name);
}

char *field_title(const char *name) {
    const char *unit;
    int stem = stem_length(name, &unit);
    return with_spaces(xformat("%.*s%s", stem, name, unit));
}

bool field_is_gflops(const char *name) {
    return text_ends_with(name, "_gflops") || strcmp(key_unit(name), UNIT_GFLOPS) == 0;
}

char *field_rate_title(const char *name, rate_scale scale) {
    const char *unit;
    return strcmp(name, KEY_GFLOPS) == 0
               ? xstrdup(scale.unit)
               : with_spaces(xformat("%.*s %s", stem_length(name, &unit), name, scale.unit));
}

static char *number_text(const char *name, const json_t *value) {
    double number = json_number_value(value);
    const char *unit = key_unit(name);
    if (strcmp(unit, "B") == 0 || text_ends_with(name, "_bytes"))
        return xstrdup(format_bytes(number).text);
    if (strcmp(unit, "s") == 0 || text_ends_with(name, "_seconds"))
        return xstrdup(format_seconds(number).text);
    if (text_ends_with(name, "_percent"))
        return xformat("%.1f%%", number);
    if (json_is_integer(value))
        return xformat("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return xstrdup(format_number(number).text);
}

static char *nested_text(const char *name, const json_t *value) {
    char *text = NULL;
    if (json_is_object(value))
        return json_object_size(value) ? field_phrases(value) : NULL;
    for (size_t i = 0; i < json_array_size(value); i++) {
        char *part = field_text(name, json_array_get(value, i));
        text_append(&text, ", ", part);
        free(part);
    }
    return text;
}

char *field_text(const char *name, const json_t *value) {
    if (json_is_string(value))
        return xstrdup(json_string_value(value));
    if (json_is_number(value))
        return number_text(name, value);
    if (json_is_boolean(value))
        return xstrdup(json_is_true(value) ? "yes" : "no");
    return nested_text(name, value);
}

char *field_phrase(const char *name, const json_t *value) {
    if (json_is_boolean(value))
        return json_is_true(value) ? field_title(name) : NULL;
    char *text = field_text(name, value);
    if (!text || key_is_among(name, self_evident))
        return text;
    const char *unit;
    int stem = stem_length(name, &unit);
    char *title = with_spaces(xformat("%.*s", stem, name)), *phrase;
    if (json_is_integer(value) && (strcmp(name, KEY_THREADS) == 0 || strcmp(name, KEY_SHARDS) == 0))
        phrase = xformat("%s %.*s", text, stem - (json_integer_value(value) == 1), title);
    else if (json_is_integer(value) && strcmp(name, KEY_COPIES) == 0)
        phrase = xformat("%s %s", text, json_integer_value(value) == 1 ? "copy" : "copies");
    else if (json_is_number(value) && field_is_gflops(name))
        phrase = xformat("%s %s", title, format_rate(json_number_value(value), UNIT_GFLOPS).text);
    else
        phrase = xformat("%s %s%s", title, text, unit);
    free(title);
    free(text);
    return phrase;
}

static bool text_shows_unit(const char *unit) {
    return !*unit || !strcmp(unit, "s") || !strcmp(unit, "%") || !strcmp(unit, "B");
}

static rate_scale scale_of_metric(const json_t *metric) {
    return rate_scale_for(props_real(metric, KEY_VALUE), props_text(metric, KEY_UNIT));
}

char *field_metric_title(const char *name, const json_t *metric) {
    const char *unit = scale_of_metric(metric).unit, *implied;
    int stem = stem_length(name, &implied);
    if (text_shows_unit(unit))
        return with_spaces(xformat("%.*s", stem, name));
    /* The name of a ratio, such as gflops_per_watt, only spells out its unit. */
    if (strstr(name, "_per_") && strchr(unit, '/'))
        return xstrdup(unit);
    return with_spaces(xformat("%.*s %s", stem, name, unit));
}

char *field_metric_text(const json_t *metric) {
    return field_metric_cell(metric, metric);
}

char *field_metric_cell(const json_t *metric, const json_t *highest) {
    double value = props_real(metric, KEY_VALUE);
    if (isnan(value))
        return NULL;
    if (scale_of_metric(highest).divisor != 1)
        return xstrdup(format_scaled(value, scale_of_metric(highest)).text);
    if (props_is(metric, KEY_UNIT, "s"))
        return xstrdup(format_seconds(value).text);
    if (props_is(metric, KEY_UNIT, "B"))
        return xstrdup(format_bytes(value).text);
    if (props_is(metric, KEY_UNIT, "%"))
        return xformat("%.1f%%", value);
    if (value == floor(value) && fabs(value) < 1e9)
        return xformat("%.0f", value);
    return xstrdup(format_number(value).text);
}

static void set_and_free(json_t *fields, const char *key, char *text) {
    props_set_text(fields, key, text);
    free(text);
}

json_t *field_fold(const char *benchmark, const json_t *params) {
    static const char *const sides[] = {KEY_M, KEY_N, KEY_K, NULL};
    json_t *folded = json_object(), *value;
    long long m = props_int(params, KEY_M, 0), n = props_int(params, KEY_N, 0);
    long long k = props_int(params, KEY_K, 0);
    const char *src = props_text(params, KEY_SRC), *dst = props_text(params, KEY_DST), *key;
    bool shape = m && n && k && !json_object_get(params, KEY_SHAPE);
    bool path = src && dst && !json_object_get(params, KEY_PATH);
    if (shape)
        set_and_free(folded, KEY_SHAPE, xformat("%lldx%lldx%lld", m, n, k));
    if (path)
        set_and_free(folded, KEY_PATH, xformat("%s -> %s", src, dst));
    json_object_foreach ((json_t *)params, key, value) {
        bool in_shape = shape && key_is_among(key, sides);
        bool in_path = path && (strcmp(key, KEY_SRC) == 0 || strcmp(key, KEY_DST) == 0);
        if (!in_shape && !in_path && !json_is_null(value))
            props_set(folded, key_with_unit(benchmark, key), json_incref(value));
    }
    return folded;
}

char *field_phrases(const json_t *fields) {
    char *text = NULL;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)fields, key, value) {
        char *phrase = field_phrase(key, value);
        text_append(&text, ", ", phrase);
        free(phrase);
    }
    return text ? text : xstrdup("");
}
