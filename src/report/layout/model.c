#include "report/layout/model.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/field.h"
#include "report/layout/rows.h"
#include "report/totals.h"

#include <stdlib.h>

/* Returns a new object with the fields that belong in the heading, since all rows share them. */
static json_t *shared_setup(const json_t *rows) {
    json_t *shared = totals_setup(json_array_get(rows, 0)), *value;
    const char *key;
    void *next;
    (void)json_object_del(shared, KEY_TOKENS);
    (void)json_object_del(shared, KEY_WORKING_SET_BYTES);
    for (size_t i = 1; i < json_array_size(rows); i++)
        json_object_foreach_safe (shared, next, key, value)
            if (!json_equal(value, json_object_get(json_array_get(rows, i), key)))
                (void)json_object_del(shared, key);
    return shared;
}

/* Returns a new list with the fields that tell the rows apart. The first row has all of their
 * names, so that those columns come before the figures. */
static json_t *varying_setups(const json_t *rows, json_t *shared) {
    json_t *setups = json_array(), *value;
    const char *key;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *setup = totals_setup(json_array_get(rows, i));
        list_add(setups, setup);
        json_object_foreach (shared, key, value)
            (void)json_object_del(setup, key);
        /* It follows from the device and the type. */
        (void)json_object_del(setup, KEY_WORKING_SET_BYTES);
        json_object_foreach (setup, key, value)
            if (!json_object_get(json_array_get(setups, 0), key))
                props_set(json_array_get(setups, 0), key, json_null());
    }
    return setups;
}

static void add_figures(json_t *shown, const json_t *row) {
    props_set_real(shown, "time_seconds", props_real(row, KEY_SECONDS));
    props_set_real(shown, key_unit(KEY_TOKENS_PER_SECOND), props_real(row, KEY_TOKENS_PER_SECOND));
    props_set_real(shown, KEY_GFLOPS, props_real(row, KEY_GFLOPS));
    props_set_text(shown, "no_total_because", props_text(row, KEY_REASON));
    json_t *labels = totals_lines(row, KEY_LABELS), *warnings = totals_lines(row, KEY_WARNINGS);
    char *notes = list_join(labels, "; ");
    text_append(&notes, "; ", rows_warning_mark(warnings));
    props_set_text(shown, "notes_of_its_products", notes);
    free(notes);
    json_decref(warnings);
    json_decref(labels);
}

/* Replaces the number of weights, if `fields` has it, by a text such as "134 million". */
static void spell_weights(json_t *fields) {
    static const char *const words[] = {"", " thousand", " million", " billion", " trillion"};
    double count = props_real(fields, KEY_WEIGHTS);
    size_t power = 0;
    for (; count >= 999.5 && power + 1 < COUNT_OF(words); power++)
        count /= 1000;
    if (count > 0)
        props_set(fields, KEY_WEIGHTS, json_sprintf("%.3g%s", count, words[power]));
}

/* Returns a text such as "config.json, llama, 134 million weights, cpu, bf16". */
static char *heading_of(const json_t *shared) {
    static const char *const first[] = {KEY_HOST, KEY_FILE, KEY_MODEL, KEY_WEIGHTS};
    json_t *rest = json_deep_copy(shared);
    char *heading = NULL;
    spell_weights(rest);
    bool has_weights = props_text(rest, KEY_WEIGHTS);
    for (size_t i = 0; i < COUNT_OF(first); i++) {
        text_append(&heading, ", ", props_text(rest, first[i]));
        (void)json_object_del(rest, first[i]);
    }
    text_append(&heading, " ", has_weights ? "weights" : NULL);
    char *phrases = field_phrases(rest);
    text_append(&heading, ", ", *phrases ? phrases : NULL);
    free(phrases);
    json_decref(rest);
    return heading;
}

void model_draw_totals(const layout *report, const json_t *rows) {
    json_t *shared = shared_setup(rows), *shown = varying_setups(rows, shared);
    size_t keys = json_object_size(json_array_get(shown, 0));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        spell_weights(json_array_get(shown, i));
        add_figures(json_array_get(shown, i), json_array_get(rows, i));
    }
    char *detail = heading_of(shared);
    rows_draw_keyed(report->page, 2, "whole_model", detail, shown, keys);
    free(detail);
    json_decref(shown);
    json_decref(shared);
}

static const json_t *notes_of(const run *record) {
    return json_object_get(record->details, KEY_MODEL_NOTES);
}

/* Returns a new list with the notes that all the runs of models have. */
static json_t *shared_notes(const layout *report) {
    json_t *shared = NULL;
    for (size_t i = 0; i < report->count; i++) {
        const json_t *notes = notes_of(report->runs[i]);
        if (!notes)
            continue;
        json_t *kept = json_array();
        for (size_t j = 0; j < json_array_size(notes) && j < TOTALS_MAX_NOTES; j++) {
            const char *note = json_string_value(json_array_get(notes, j));
            if (note && (!shared || list_has(shared, note)))
                list_add_once(kept, note);
        }
        json_decref(shared);
        shared = kept;
    }
    return shared ? shared : json_array();
}

/* Draws one paragraph of the notes that are not in `drawn`, which may be NULL. */
static void draw_notes(page *target, const char *mark, const json_t *notes, const json_t *drawn) {
    char *text = NULL;
    for (size_t i = 0; i < json_array_size(notes) && i < TOTALS_MAX_NOTES; i++) {
        const char *note = json_string_value(json_array_get(notes, i));
        if (note && !list_has(drawn, note))
            text_append(&text, " ", note);
    }
    if (text)
        page_note(target, TONE_FAINT, mark, text);
    free(text);
}

void model_draw_notes(const layout *report) {
    json_t *shared = shared_notes(report);
    draw_notes(report->page, NULL, shared, NULL);
    for (size_t i = 0; i < report->count; i++)
        draw_notes(report->page, report->names[i], notes_of(report->runs[i]), shared);
    json_decref(shared);
}
