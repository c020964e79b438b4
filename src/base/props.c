#include "base/props.h"

#include "base/alloc.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void props_init(void) {
    json_set_alloc_funcs(xmalloc, free);
    json_object_seed(0);
}

json_t *value_text(const char *text) {
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    if (!value) {
        char *valid = text_valid(text);
        value = json_string(valid);
        free(valid);
    }
    return value;
}

json_t *value_real(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

void props_set(json_t *props, const char *key, json_t *value) {
    require_zero(json_object_set_new(props, key, value), "json_object_set_new");
}

void list_add(json_t *list, json_t *value) {
    require_zero(json_array_append_new(list, value), "json_array_append_new");
}

void props_set_int(json_t *props, const char *key, int64_t value) {
    props_set(props, key, json_integer(value));
}

void props_set_real(json_t *props, const char *key, double value) {
    props_set(props, key, value_real(value));
}

void props_set_bool(json_t *props, const char *key, bool value) {
    props_set(props, key, json_boolean(value));
}

void props_set_text(json_t *props, const char *key, const char *value) {
    props_set(props, key, value_text(value));
}

bool list_has(const json_t *list, const char *text) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (strcmp(json_string_value(json_array_get(list, i)), text) == 0)
            return true;
    return false;
}

void list_add_once(json_t *list, const char *text) {
    json_t *line = value_text(text);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_equal(json_array_get(list, i), line)) {
            json_decref(line);
            return;
        }
    list_add(list, line);
}

char *list_join(const json_t *list, const char *separator) {
    char *joined = NULL;
    for (size_t i = 0; i < json_array_size(list); i++)
        text_append(&joined, separator, json_string_value(json_array_get(list, i)));
    return joined;
}

int64_t props_int(const json_t *props, const char *key, int64_t fallback) {
    const json_t *value = json_object_get(props, key);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

double props_real(const json_t *props, const char *key) {
    const json_t *value = json_object_get(props, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool props_bool(const json_t *props, const char *key) {
    return json_is_true(json_object_get(props, key));
}

const char *props_text(const json_t *props, const char *key) {
    return json_string_value(json_object_get(props, key));
}

bool props_is(const json_t *props, const char *key, const char *text) {
    const char *value = props_text(props, key);
    return value && strcmp(value, text) == 0;
}
