#include "judge/versus/case.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/thresholds.h"
#include "record/field.h"

#include <stdlib.h>
#include <string.h>

/* These fields of a setup are taken out of the parameters. */
static const char *const setup_params[SETUP_FIELDS] = {
    [SETUP_THREADS] = KEY_THREADS, [SETUP_METHOD] = KEY_METHOD,
    [SETUP_SIZE] = KEY_SIZE_BYTES, [SETUP_MEDIUM] = KEY_MEDIUM,
    [SETUP_STAGED] = KEY_STAGED,   [SETUP_BOUNCE_BLOCKS] = KEY_BOUNCE_BLOCKS,
};

static bool is_of(const result *measured, const char *benchmark) {
    return strcmp(measured->benchmark, benchmark) == 0;
}

case_kind case_kind_of(const result *measured) {
    if (is_of(measured, BENCHMARK_MODEL))
        return CASE_WHOLE_MODEL;
    if (measured->unit && strcmp(measured->unit, UNIT_GFLOPS) == 0)
        return CASE_PRODUCT;
    if (is_of(measured, BENCHMARK_KERNEL) || likeness_route(measured) == ROUTE_LOCAL)
        return CASE_MEMORY;
    return json_object_get(measured->params, KEY_RANKS) ? CASE_COLLECTIVE : CASE_COPY;
}

bool case_size_is_incidental(const run *record, const result *measured) {
    bool is_default = props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK) ||
                      props_is(record->details, KEY_SUBCOMMAND, "");
    return !props_bool(measured->details, KEY_IN_CACHE) &&
           (is_default || props_real(measured->params, KEY_SIZE_BYTES) >= VERSUS_LARGE_BYTES);
}

/* A flag that is off and a batch of one are the same as none. */
static void normalise(json_t *params) {
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe (params, next, key, value)
        if (json_is_null(value) || json_is_false(value) ||
            (json_number_value(value) == 1 && strcmp(key, KEY_BATCH) == 0))
            (void)json_object_del(params, key);
}

static json_t *own_field(setup_field field, const run *record, const result *measured) {
    const json_t *params = measured->params;
    switch (field) {
    case SETUP_DEVICE_KIND:
        return value_text(props_text(likeness_device(record, measured), KEY_KIND));
    case SETUP_MODEL:
        return value_text(props_text(likeness_device(record, measured), KEY_NAME));
    case SETUP_ENGINE:
        return props_bool(measured->details, KEY_OLD_BLAS_KERNEL) && measured->library
                   ? value_text(measured->library)
                   : value_text(measured->engine);
    case SETUP_PAIR:
        return likeness_pairs_differ(record, measured)
                   ? json_sprintf("%s to %s", props_text(params, KEY_SRC),
                                  props_text(params, KEY_DST))
                   : json_null();
    case SETUP_PATH:
        return value_text(props_text(measured->details, KEY_PATH));
    case SETUP_OPERANDS:
        return json_object_get(params, KEY_WORKING_SET_BYTES) &&
                       props_bool(measured->details, KEY_IN_CACHE)
                   ? value_text("weights in the cache")
                   : json_null();
    case SETUP_NAME:
        return value_text(props_text(params, KEY_NAME));
    default:
        return json_null();
    }
}

json_t *case_describe(const run *record, const result *measured) {
    json_t *work = likeness_params(record, measured), *setup = json_array();
    normalise(work);
    bool has_free_size = is_of(measured, BENCHMARK_COPY) || is_of(measured, BENCHMARK_KERNEL);
    for (setup_field field = 0; field < SETUP_FIELDS; field++) {
        const char *key = field != SETUP_SIZE || has_free_size ? setup_params[field] : NULL;
        json_t *value = key ? json_object_get(work, key) : NULL;
        list_add(setup, value ? json_incref(value) : own_field(field, record, measured));
        if (value)
            (void)json_object_del(work, key);
    }
    (void)json_object_del(work, KEY_WORKING_SET_BYTES);
    likeness_name_ends_by_role(work, measured->device);
    /* A CPU's own memory is then like a GPU's. */
    if (case_kind_of(measured) == CASE_MEMORY) {
        (void)json_object_del(work, KEY_SRC);
        (void)json_object_del(work, KEY_DST);
    }
    props_set_text(work, KEY_BENCHMARK, measured->benchmark);
    props_set_text(work, KEY_UNIT, measured->unit);
    json_t *both = json_array();
    list_add(both, work);
    list_add(both, setup);
    return both;
}

static bool goes_without_saying(const json_t *work, const char *key) {
    static const char *const in_title[] = {KEY_BENCHMARK, KEY_UNIT,    KEY_DTYPE, KEY_FAST_ACCUM,
                                           KEY_MODEL,     KEY_WEIGHTS, NULL};
    static const char *const usual[][2] = {{KEY_LAYOUT, "nn"},
                                           {KEY_INIT, "uniform"},
                                           {KEY_REGIME, "burst"},
                                           {KEY_MEMORY, "pinned"},
                                           {KEY_MODE, "batched"}};
    /* The titles of these benchmarks also give this parameter. */
    static const char *const titled[][2] = {
        {BENCHMARK_GEMM, KEY_REGIME}, {BENCHMARK_COPY, KEY_PATH}, {BENCHMARK_COLLECTIVE, KEY_OP}};
    bool is_known = key_is_among(key, in_title) ||
                    (strcmp(key, KEY_COPIES) == 0 && props_int(work, key, 0) == 1);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        is_known |= strcmp(key, usual[i][0]) == 0 && props_is(work, key, usual[i][1]);
    for (size_t i = 0; i < COUNT_OF(titled); i++)
        is_known |= props_is(work, KEY_BENCHMARK, titled[i][0]) && strcmp(key, titled[i][1]) == 0;
    return is_known;
}

char *case_text(const char *title, const json_t *work, const json_t *size) {
    static const char *const extents[] = {KEY_SHAPE, KEY_SIZE_BYTES, KEY_TOKENS};
    json_t *fields = field_fold(props_text(work, KEY_BENCHMARK), work), *value;
    if (json_is_number(size))
        props_set(fields, KEY_SIZE_BYTES, json_deep_copy(size));
    char *text = xstrdup(title);
    for (size_t i = 0; i < COUNT_OF(extents); i++) {
        char *extent = field_text(extents[i], json_object_get(fields, extents[i]));
        text_append(&text, " ", extent);
        if (extent && extents[i] == KEY_TOKENS)
            text_append(&text, " ", props_int(fields, KEY_TOKENS, 0) == 1 ? "token" : "tokens");
        (void)json_object_del(fields, extents[i]);
        free(extent);
    }
    const char *key;
    json_object_foreach (fields, key, value) {
        char *phrase = goes_without_saying(work, key) ? NULL : field_phrase(key, value);
        text_append(&text, ", ", phrase);
        free(phrase);
    }
    json_decref(fields);
    return text;
}

char *case_setup_phrase(setup_field field, const json_t *value) {
    return setup_params[field] ? field_phrase(setup_params[field], value) : field_text("", value);
}
