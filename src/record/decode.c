#include "record/decode.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/migrate.h"
#include "record/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A decoder reads the members of one JSON object. Only the first error is described, so a caller
 * can read every member and check `failed` once at the end. A member that is absent or null is
 * unknown. */
typedef struct decoder {
    json_t *object;
    const struct decoder *parent;
    const char *key; /* The parent holds the object under this key. */
    long position;   /* This is its index if the parent holds a list there, and otherwise -1. */
    bool *failed;
} decoder;

/* Returns where the object is in the document, such as "results[2].rate.". */
static char *decoder_path(const decoder *self) {
    if (!self->parent)
        return xstrdup("");
    char *above = decoder_path(self->parent);
    char *path = self->position < 0 ? xformat("%s%s.", above, self->key)
                                    : xformat("%s%s[%ld].", above, self->key, self->position);
    free(above);
    return path;
}

static void refuse(const decoder *self, const char *key, const char *wanted) {
    if (*self->failed)
        return;
    char *path = decoder_path(self);
    error_set("%s%s must be %s", path, key, wanted);
    free(path);
    *self->failed = true;
}

/* Returns a member after checking its type. JSON_REAL stands for any number, and JSON_TRUE for true
 * or false. */
static json_t *member(const decoder *self, const char *key, json_type type) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",       [JSON_STRING] = "text",
        [JSON_REAL] = "a number",    [JSON_TRUE] = "true or false",
    };
    json_t *value = json_object_get(self->object, key);
    if (!value || json_is_null(value))
        return NULL;
    json_type own = json_is_number(value) ? JSON_REAL : json_typeof(value);
    if ((own == JSON_FALSE ? JSON_TRUE : own) == type)
        return value;
    refuse(self, key, names[type]);
    return NULL;
}

static const char *text_of(const decoder *self, const char *key) {
    return json_string_value(member(self, key, JSON_STRING));
}

static const char *required_text(const decoder *self, const char *key) {
    const char *text = text_of(self, key);
    if (!text)
        refuse(self, key, "text");
    return text ? text : "";
}

static double number_of(const decoder *self, const char *key) {
    json_t *value = member(self, key, JSON_REAL);
    return value ? json_number_value(value) : NAN;
}

static int64_t count_of(const decoder *self, const char *key) {
    double count = number_of(self, key);
    if (count >= 0 && count < 0x1p63 && count == floor(count))
        return (int64_t)count;
    if (!isnan(count))
        refuse(self, key, "a whole number, 0 or more");
    return 0;
}

/* Returns the position of the member's text in the comma-separated `names`. */
static int choice_of(const decoder *self, const char *key, const char *names) {
    const char *text = json_string_value(json_object_get(self->object, key));
    int position = text ? text_find(names, text) : -1;
    if (position >= 0)
        return position;
    char *wanted = xformat("one of %s", names);
    refuse(self, key, wanted);
    free(wanted);
    return 0;
}

static decoder child_decoder(const decoder *self, const char *key) {
    return (decoder){member(self, key, JSON_OBJECT), self, key, -1, self->failed};
}

static decoder element_decoder(const decoder *self, const char *key, json_t *list,
                               size_t position) {
    return (decoder){json_array_get(list, position), self, key, (long)position, self->failed};
}

static json_t *list_of(const decoder *self, const char *key, json_type each) {
    json_t *list = member(self, key, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_typeof(json_array_get(list, i)) != each) {
            refuse(self, key, each == JSON_STRING ? "a list of text" : "a list of objects");
            return NULL;
        }
    return list;
}

/* Replaces *slot with a reference to `value`, unless that is NULL. */
static void set_if_present(json_t **slot, json_t *value) {
    if (value) {
        json_decref(*slot);
        *slot = json_incref(value);
    }
}

static json_t *tables_of(const decoder *self) {
    decoder tables = child_decoder(self, "tables");
    const char *name;
    json_t *rows;
    json_object_foreach (tables.object, name, rows)
        list_of(&tables, name, JSON_OBJECT);
    return tables.object;
}

/* Reads the metrics or the series. Each entry has a unit, and its value or values under `key`. */
static json_t *quantities_of(const decoder *self, const char *group, const char *key,
                             json_type type) {
    decoder all = child_decoder(self, group);
    const char *name;
    json_t *value;
    json_object_foreach (all.object, name, value) {
        decoder one = child_decoder(&all, name);
        member(&one, key, type);
        member(&one, KEY_UNIT, JSON_STRING);
    }
    return all.object;
}

static void decode_figures(const decoder *self, result *item) {
    decoder seconds = child_decoder(self, KEY_SECONDS), rate = child_decoder(self, KEY_RATE);
    item->work = number_of(self, "work");
    item->iterations = count_of(self, KEY_ITERATIONS);
    item->samples = count_of(self, KEY_SAMPLES);
    item->setup_seconds = number_of(self, "setup_seconds");
    item->seconds.median = number_of(&seconds, KEY_MEDIAN);
    item->seconds.mean = number_of(&seconds, "mean");
    item->seconds.min = number_of(&seconds, KEY_MIN);
    item->seconds.max = number_of(&seconds, "max");
    item->seconds.p99 = number_of(&seconds, KEY_P99);
    item->seconds.low = number_of(&seconds, "ci95_low");
    item->seconds.high = number_of(&seconds, "ci95_high");
    item->rate.median = number_of(&rate, KEY_MEDIAN);
    item->rate.best = number_of(&rate, "best");
    item->rate.worst = number_of(&rate, "worst");
    item->peak = number_of(self, KEY_PEAK);
}

/* A result counts as ok only if the file holds a measurement for it, and any rate is verified. */
static void reject_unsupported_result(result *item) {
    bool has_rate = item->unit || !isnan(item->rate.median);
    if (item->status != RESULT_OK)
        item->rate.median = item->rate.best = item->rate.worst = NAN;
    else if (has_rate ? !(item->rate.median > 0) : !(item->seconds.median > 0))
        result_reject(item, RESULT_ERROR, "the file says ok, but holds no measurement");
    else if (has_rate && !item->verified)
        result_reject(item, RESULT_ERROR, "the file says ok, but its rate is not verified");
}

/* Some tools rewrite 4096 as 4096.0, which would no longer compare equal to 4096. */
static void restore_integers(json_t *params) {
    for (void *each = json_object_iter(params); each; each = json_object_iter_next(params, each)) {
        const json_t *value = json_object_iter_value(each);
        double number = json_real_value(value);
        if (json_is_real(value) && fabs(number) < 0x1p53 && number == floor(number))
            require_zero(json_object_iter_set_new(params, each, json_integer((json_int_t)number)),
                         "json_object_iter_set_new");
    }
}

static result *decode_result(const decoder *self) {
    result *item =
        result_create(required_text(self, KEY_BENCHMARK), text_of(self, KEY_DEVICE), NULL);
    item->status = (result_status)choice_of(self, KEY_STATUS, RESULT_STATUS_NAMES);
    item->verified = json_is_true(member(self, "verified", JSON_TRUE));
    item->engine = xstrdup(text_of(self, KEY_ENGINE));
    item->library = xstrdup(text_of(self, KEY_LIBRARY));
    item->reason = xstrdup(text_of(self, KEY_REASON));
    item->work_counts = xstrdup(text_of(self, "work_counts"));
    item->unit = xstrdup(text_of(self, KEY_UNIT));
    set_if_present(&item->params, member(self, KEY_PARAMS, JSON_OBJECT));
    restore_integers(item->params);
    set_if_present(&item->warnings, list_of(self, KEY_WARNINGS, JSON_STRING));
    set_if_present(&item->labels, list_of(self, KEY_LABELS, JSON_STRING));
    set_if_present(&item->metrics, quantities_of(self, KEY_METRICS, KEY_VALUE, JSON_REAL));
    set_if_present(&item->series, quantities_of(self, KEY_SERIES, KEY_VALUES, JSON_ARRAY));
    set_if_present(&item->tables, tables_of(self));
    set_if_present(&item->sensors, member(self, KEY_SENSORS, JSON_OBJECT));
    set_if_present(&item->details, member(self, KEY_DETAILS, JSON_OBJECT));
    decode_figures(self, item);
    reject_unsupported_result(item);
    return item;
}

/* A finding need not state its verdict, and cannot state a milder one than its severity. */
static verdict finding_verdict(const decoder *self, const char *kind) {
    bool fails = choice_of(self, KEY_SEVERITY, "warn,fail") == 1;
    verdict stated = text_of(self, KEY_VERDICT)
                         ? (verdict)choice_of(self, KEY_VERDICT, VERDICT_NAMES)
                         : VERDICT_PASS;
    if (stated > VERDICT_WARN)
        return stated;
    if (!fails)
        return VERDICT_WARN;
    if (strcmp(kind, "wrong") == 0)
        return VERDICT_WRONG;
    return text_find("missing,unreadable", kind) >= 0 ? VERDICT_INCOMPLETE : VERDICT_FAIL;
}

static void decode_finding(const decoder *self, run *record) {
    const char *kind = required_text(self, KEY_KIND), *message = text_of(self, KEY_MESSAGE);
    finding *added = run_add_finding(record, finding_verdict(self, kind), kind,
                                     text_of(self, KEY_DEVICE), "%s", message ? message : "");
    xreplace(&added->host, text_of(self, KEY_HOST));
    static const char *const decoded[] = {KEY_SEVERITY, KEY_KIND,    KEY_HOST, KEY_DEVICE,
                                          KEY_MESSAGE,  KEY_VERDICT, NULL};
    const char *key;
    json_t *value;
    json_object_foreach (self->object, key, value)
        if (!key_is_among(key, decoded))
            props_set(added->details, key, json_incref(value));
}

/* Raises the saved verdict if the results and findings call for a worse one. */
static void raise_verdict(run *record) {
    /* A list of devices and a comparison measure nothing, and have tables or findings to show. */
    bool has_other_use = json_object_size(record->tables) ||
                         json_object_get(record->details, KEY_GROUPS) || record->finding_count;
    bool must_measure = record->result_count ? !run_is_dry(record) : !has_other_use;
    verdict supported = verdict_of(record, must_measure);
    if (supported <= record->verdict)
        return;
    if (supported > VERDICT_WARN) {
        free(record->summary);
        record->summary = xformat("the file says %s, but what it holds is %s",
                                  verdict_name(record->verdict), verdict_name(supported));
    }
    record->verdict = supported;
}

static void decode_devices(const decoder *self, run *record) {
    set_if_present(&record->devices, list_of(self, KEY_DEVICES, JSON_OBJECT));
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        decoder entry = element_decoder(self, KEY_DEVICES, record->devices, i);
        required_text(&entry, KEY_ID);
        text_of(&entry, KEY_NAME);
        text_of(&entry, KEY_UUID);
    }
}

static run *decode_run(const decoder *self) {
    run *record = run_create();
    decoder tool = child_decoder(self, "tool"), host = child_decoder(self, KEY_HOST);
    record->version = xstrdup(text_of(&tool, KEY_VERSION));
    record->started = xstrdup(text_of(self, "started"));
    record->finished = xstrdup(text_of(self, "finished"));
    record->summary = xstrdup(text_of(self, "summary"));
    record->verdict = (verdict)choice_of(self, KEY_VERDICT, VERDICT_NAMES);
    text_of(&host, KEY_NAME);
    set_if_present(&record->host, host.object);
    set_if_present(&record->command, list_of(self, KEY_COMMAND, JSON_STRING));
    set_if_present(&record->tables, tables_of(self));
    set_if_present(&record->details, member(self, KEY_DETAILS, JSON_OBJECT));
    decode_devices(self, record);
    json_t *results = list_of(self, "results", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(results); i++) {
        decoder entry = element_decoder(self, "results", results, i);
        run_add_result(record, decode_result(&entry));
    }
    json_t *findings = list_of(self, "findings", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        decoder entry = element_decoder(self, "findings", findings, i);
        decode_finding(&entry, record);
    }
    migrate_run(record);
    raise_verdict(record);
    return record;
}

static bool is_run(const json_t *root) {
    return json_object_get(root, "results") || json_object_get(root, "findings");
}

static status check_identity(json_t *root) {
    const char *tool = props_text(json_object_get(root, "tool"), KEY_NAME);
    json_t *schema = json_object_get(root, "schema");
    if (!schema)
        return fail(STATUS_USAGE, "not a gemmbench result file: it has no \"schema\"");
    if (tool && strcmp(tool, "gemmbench") != 0)
        return fail(STATUS_USAGE, "not a gemmbench result file: it was written by '%.40s'", tool);
    double number = json_number_value(schema);
    if (number < 1 || number != floor(number))
        return fail(STATUS_USAGE, "not a gemmbench result file: schema must be a number from 1");
    if (number > RUN_SCHEMA)
        return fail(STATUS_USAGE,
                    "it has schema %g, newer than the %d that this gemmbench reads; upgrade it",
                    number, RUN_SCHEMA);
    if (!is_run(root) && !json_object_get(root, "runs"))
        return fail(STATUS_USAGE, "not a gemmbench result file: it has no \"results\"");
    return STATUS_OK;
}

static void decode_bundle(const decoder *self, run_list *loaded) {
    json_t *bundled = list_of(self, "runs", JSON_OBJECT);
    if (!json_array_size(bundled))
        refuse(self, "runs", "a list of at least one run");
    for (size_t i = 0; i < json_array_size(bundled) && !*self->failed; i++) {
        decoder entry = element_decoder(self, "runs", bundled, i);
        if (check_identity(entry.object) == STATUS_OK)
            run_list_add(loaded, decode_run(&entry));
        else
            *self->failed = true;
    }
}

status decode_envelope(json_t *root, run_list *runs) {
    return is_run(root) ? decode_document(root, runs) : check_identity(root);
}

status decode_document(json_t *root, run_list *runs) {
    status outcome = check_identity(root);
    if (outcome != STATUS_OK)
        return outcome;
    bool failed = false;
    decoder top = {.object = root, .failed = &failed};
    run_list loaded = {0};
    if (is_run(root))
        run_list_add(&loaded, decode_run(&top));
    else
        decode_bundle(&top, &loaded);
    for (size_t i = 0; !failed && i < loaded.count; i++) {
        run_list_add(runs, loaded.items[i]);
        loaded.items[i] = NULL;
    }
    run_list_clear(&loaded);
    return failed ? STATUS_USAGE : STATUS_OK;
}
