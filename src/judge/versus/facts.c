#include "judge/versus/facts.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "record/hosts.h"
#include "record/versus.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_VALUES_SHOWN = 4 };

typedef enum fact_form {
    FORM_LIST,    /* the distinct values */
    FORM_COUNTED, /* each value has a set of members, which are counted */
    FORM_RANGE,   /* the first and the last value */
} fact_form;

typedef enum fact {
    FACT_MODEL,
    FACT_DRIVER,
    FACT_VBIOS,
    FACT_POWER_LIMIT,
    FACT_ENGINE,
    FACT_LIBRARY,
    FACT_THREADS,
    FACT_VERSION,
    FACT_HOSTS,
    FACT_DATES,
    FACT_VERDICTS,
    FACT_COUNT,
} fact;

static const struct {
    const char *title;
    fact_form form;
    bool affects_speed; /* Only then is a difference pointed out. */
} known_facts[FACT_COUNT] = {
    [FACT_MODEL] = {"model", FORM_COUNTED, true},
    [FACT_DRIVER] = {"driver", FORM_LIST, true},
    [FACT_VBIOS] = {"VBIOS", FORM_LIST, true},
    [FACT_POWER_LIMIT] = {"power limit", FORM_LIST, true},
    [FACT_ENGINE] = {"engine", FORM_LIST, true},
    [FACT_LIBRARY] = {"library", FORM_LIST, true},
    [FACT_THREADS] = {"threads", FORM_LIST, true},
    [FACT_VERSION] = {"gemmbench", FORM_LIST, true},
    [FACT_HOSTS] = {"hosts", FORM_LIST, true},
    [FACT_DATES] = {"dates", FORM_RANGE, false},
    [FACT_VERDICTS] = {"saved runs", FORM_COUNTED, false},
};

static const char *or_unknown(const char *text) {
    return text ? text : "?";
}

char *facts_device_name(const run *record, const char *device_id) {
    const char *uuid = props_text(run_device(record, device_id), KEY_UUID);
    return uuid ? xstrdup(uuid)
                : xformat("%s %s", or_unknown(run_host(record)), or_unknown(device_id));
}

/* Two runs may start in the same second, but only a copy of a run also has its rates. */
char *facts_run_name(const run *record) {
    double rates = 0;
    for (size_t i = 0; i < record->result_count; i++)
        rates += result_has_rate(record->results[i]) ? record->results[i]->rate.median : 0;
    return xformat("%s %s %.12g", or_unknown(run_host(record)), or_unknown(record->started), rates);
}

static json_t *set_named(json_t *parent, const char *name) {
    if (!json_object_get(parent, name))
        props_set(parent, name, json_object());
    return json_object_get(parent, name);
}

static void add(json_t *facts, fact which, const char *value) {
    if (value)
        props_set_bool(set_named(facts, known_facts[which].title), value, true);
}

static void add_number(json_t *facts, fact which, double number, const char *unit) {
    char *text = number > 0 ? xformat("%.0f%s", number, unit) : NULL;
    add(facts, which, text);
    free(text);
}

/* Frees `member`. */
static void add_counted(json_t *facts, fact which, const char *value, char *member) {
    if (value)
        props_set_bool(set_named(set_named(facts, known_facts[which].title), value), member, true);
    free(member);
}

json_t *facts_of_run(const run *record) {
    json_t *facts = json_object(), *job_hosts = run_job_hosts(record);
    add(facts, FACT_VERSION, record->version);
    add(facts, FACT_HOSTS, run_host(record));
    for (size_t i = 0; i < json_array_size(job_hosts); i++)
        add(facts, FACT_HOSTS, json_string_value(json_array_get(job_hosts, i)));
    add(facts, FACT_DATES, record->started);
    add_counted(facts, FACT_VERDICTS, verdict_name(record->verdict), facts_run_name(record));
    json_decref(job_hosts);
    return facts;
}

void facts_add_result(json_t *facts, const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    const char *version = props_text(measured->details, KEY_LIBRARY_VERSION);
    add_counted(facts, FACT_MODEL, props_text(entry, KEY_NAME),
                facts_device_name(record, props_text(entry, KEY_ID)));
    add(facts, FACT_DRIVER, props_text(entry, KEY_DRIVER));
    add(facts, FACT_VBIOS, props_text(entry, KEY_VBIOS));
    add_number(facts, FACT_POWER_LIMIT, props_real(entry, KEY_POWER_LIMIT_W), " W");
    add_number(facts, FACT_THREADS, props_real(measured->params, KEY_THREADS), "");
    add(facts, FACT_ENGINE, measured->engine);
    if (measured->engine || json_object_get(measured->params, KEY_RANKS))
        add(facts, FACT_LIBRARY, version ? version : measured->library);
}

static int by_natural_order(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

json_t *facts_sorted_keys(const json_t *set) {
    const char **keys = xcalloc(json_object_size(set) + 1, sizeof *keys), *key;
    json_t *sorted = json_array(), *value;
    size_t count = 0;
    json_object_foreach ((json_t *)set, key, value)
        keys[count++] = key;
    qsort((void *)keys, count, sizeof *keys, by_natural_order);
    for (size_t i = 0; i < count; i++)
        list_add(sorted, value_text(keys[i]));
    free((void *)keys);
    return sorted;
}

/* Returns NULL for an empty set. `values` are its sorted keys. */
static char *fact_text(fact_form form, const json_t *set, const json_t *values) {
    size_t count = json_array_size(values);
    if (!count)
        return NULL;
    if (form == FORM_RANGE && count > 1)
        return xformat("%s to %s", json_string_value(json_array_get(values, 0)),
                       json_string_value(json_array_get(values, count - 1)));
    if (form != FORM_COUNTED)
        return hosts_phrase(values, MOST_VALUES_SHOWN);
    json_t *counted = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *value = json_string_value(json_array_get(values, i));
        list_add(counted,
                 json_sprintf("%zu × %s", json_object_size(json_object_get(set, value)), value));
    }
    char *text = hosts_phrase(counted, MOST_VALUES_SHOWN);
    json_decref(counted);
    return text;
}

static void add_row(json_t *rows, const char *title, const char *a, const char *b, bool differs) {
    json_t *row = json_object();
    props_set_text(row, KEY_FACT, title);
    props_set_text(row, KEY_A, a);
    props_set_text(row, KEY_B, b);
    props_set_bool(row, KEY_DIFFERS, differs);
    list_add(rows, row);
}

json_t *facts_side_by_side(const char *a_path, const json_t *a, const char *b_path,
                           const json_t *b) {
    json_t *rows = json_array();
    add_row(rows, "path", a_path, b_path, false);
    for (fact which = 0; which < FACT_COUNT; which++) {
        const char *title = known_facts[which].title;
        const json_t *a_set = json_object_get(a, title), *b_set = json_object_get(b, title);
        json_t *a_values = facts_sorted_keys(a_set), *b_values = facts_sorted_keys(b_set);
        char *a_text = fact_text(known_facts[which].form, a_set, a_values);
        char *b_text = fact_text(known_facts[which].form, b_set, b_values);
        if (a_text || b_text)
            add_row(rows, title, a_text, b_text,
                    known_facts[which].affects_speed && !json_equal(a_values, b_values));
        free(b_text);
        free(a_text);
        json_decref(b_values);
        json_decref(a_values);
    }
    return rows;
}
