#include "judge/versus/side.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/versus/facts.h"
#include "judge/versus/whole_model.h"
#include "thread/lock.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LOSSES_NAMED = 8 }; /* for each run */

side *side_create(const char *letter, const char *path) {
    side *self = xmalloc(sizeof *self);
    *self = (side){.letter = letter,
                   .path = path,
                   .facts = json_object(),
                   .losses = json_object(),
                   .positions = json_object(),
                   .names = text_pool_create()};
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    return self;
}

void side_destroy(side *self) {
    for (size_t i = 0; i < self->entry_count; i++) {
        side_entry *each = &self->entries[i];
        free(each->key);
        free(each->title);
        free(each->samples);
        json_decref(each->work);
        json_decref(each->setup);
        rate_estimate_clear(&each->estimate);
    }
    free(self->entries);
    json_decref(self->facts);
    json_decref(self->losses);
    json_decref(self->positions);
    text_pool_destroy(self->names);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
}

static char *key_of(const json_t *value) {
    char *key = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
    require_zero(!key, "json_dumps");
    return key;
}

/* The caller holds the lock. The work and the setup are read back from the key, so that the order
 * of their fields does not depend on which file came first. */
static side_entry *entry_of(side *self, const char *key, const result *measured, size_t position) {
    int64_t found = props_int(self->positions, key, -1);
    if (found >= 0)
        return &self->entries[found];
    json_t *both = json_loads(key, JSON_ALLOW_NUL, NULL);
    require_zero(!both, "json_loads");
    char *work_key = key_of(json_array_get(both, 0));
    props_set_int(self->positions, key, (int64_t)self->entry_count);
    self->entries = xgrow(self->entries, self->entry_count, sizeof *self->entries);
    self->entries[self->entry_count] = (side_entry){
        .key = xstrdup(key),
        .work_length = strlen("[") + strlen(work_key),
        .work = json_incref(json_array_get(both, 0)),
        .setup = json_incref(json_array_get(both, 1)),
        .title = likeness_group_title(measured),
        .kind = case_kind_of(measured),
        .position = position,
    };
    free(work_key);
    json_decref(both);
    return &self->entries[self->entry_count++];
}

static void add_result(side *self, const run *record, const char *run_name, const result *measured,
                       size_t position) {
    json_t *described = case_describe(record, measured);
    char *key = key_of(described), *device = facts_device_name(record, measured->device);
    bool size_is_incidental = case_size_is_incidental(record, measured);
    rate_sample sample = {.rate = result_speed(measured),
                          .noise = result_noise_percent(measured) / 100,
                          .timings = (double)measured->samples,
                          .power_w = props_real(measured->sensors, KEY_POWER_W)};
    lock_take(&self->lock);
    sample.device = text_pool_intern(self->names, device);
    sample.run = text_pool_intern(self->names, run_name);
    side_entry *entry = entry_of(self, key, measured, position);
    entry->position = size_min(entry->position, position);
    entry->size_is_incidental |= size_is_incidental;
    entry->is_part_of_model |=
        entry->kind == CASE_PRODUCT && json_object_get(record->tables, KEY_MODEL);
    entry->samples = xgrow(entry->samples, entry->sample_count, sizeof *entry->samples);
    entry->samples[entry->sample_count++] = sample;
    lock_drop(&self->lock);
    free(device);
    free(key);
    json_decref(described);
}

static char *loss_phrase(const run *record, const result *lost) {
    json_t *described = case_describe(record, lost), *setup = json_array_get(described, 1);
    char *title = likeness_group_title(lost);
    char *text = case_text(title, json_array_get(described, 0), json_array_get(setup, SETUP_SIZE));
    text_append(&text, " named ", props_text(lost->params, KEY_NAME));
    text_append(&text, " on ", lost->device);
    free(title);
    json_decref(described);
    return text;
}

static void add_losses(side *self, const run *record, const char *file, result_status outcome) {
    char *cases = NULL;
    const char *reason = NULL;
    size_t count = 0;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (each->status != outcome || ++count > MOST_LOSSES_NAMED)
            continue;
        char *phrase = loss_phrase(record, each);
        text_append(&cases, "; ", phrase);
        reason = reason ? reason : each->reason;
        free(phrase);
    }
    if (!count)
        return;
    char *message = xformat("%s leaves out %zu %s result%s of %s in %s: %s%s", self->letter, count,
                            outcome == RESULT_WRONG ? "wrong" : "failed", count == 1 ? "" : "s",
                            run_host(record) ? run_host(record) : "an unknown host", file, cases,
                            count > MOST_LOSSES_NAMED ? "; and more" : "");
    text_append(&message, count == 1 ? ". The reason: " : ". The first reason: ", reason);
    lock_take(&self->lock);
    props_set_text(self->losses, message, outcome == RESULT_WRONG ? "wrong" : "missing");
    lock_drop(&self->lock);
    free(message);
    free(cases);
}

/* A memory test may time only one pass, with no warm-up, so its rate is not a speed. */
static bool is_usable(const result *measured) {
    return result_has_rate(measured) && strcmp(measured->benchmark, BENCHMARK_MEMTEST) != 0;
}

void side_add_run(void *state, const run *record, const char *file) {
    side *self = state;
    char *run_name = facts_run_name(record);
    json_t *facts = facts_of_run(record);
    for (size_t i = 0; i < record->result_count; i++)
        if (is_usable(record->results[i])) {
            add_result(self, record, run_name, record->results[i], i);
            facts_add_result(facts, record, record->results[i]);
        }
    const json_t *totals = json_object_get(record->tables, KEY_MODEL);
    for (size_t i = 0; i < json_array_size(totals); i++) {
        result *total = whole_model_result(record, json_array_get(totals, i));
        if (total)
            add_result(self, record, run_name, total, i);
        result_destroy(total);
    }
    add_losses(self, record, file, RESULT_WRONG);
    add_losses(self, record, file, RESULT_ERROR);
    lock_take(&self->lock);
    require_zero(json_object_update_recursive(self->facts, facts), "json_object_update_recursive");
    /* The side now shares some of these values, so they are released under its lock. */
    json_decref(facts);
    lock_drop(&self->lock);
    free(run_name);
}

static int by_key(const void *left, const void *right) {
    return strcmp(((const side_entry *)left)->key, ((const side_entry *)right)->key);
}

void side_finish(side *self) {
    if (self->entry_count)
        qsort(self->entries, self->entry_count, sizeof *self->entries, by_key);
    for (size_t i = 0; i < self->entry_count; i++) {
        side_entry *each = &self->entries[i];
        each->estimate = rate_estimate_of(each->samples, each->sample_count);
        free(each->samples);
        each->samples = NULL;
    }
}

int side_compare_work(const side_entry *a, const side_entry *b) {
    /* No JSON object is the start of another, so the shorter one decides. */
    return strncmp(a->key, b->key, size_min(a->work_length, b->work_length));
}

const json_t *side_setup_field(const side_entry *entry, setup_field field) {
    return json_array_get(entry->setup, field);
}
