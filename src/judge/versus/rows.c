#include "judge/versus/rows.h"

#include "base/alloc.h"
#include "base/text.h"
#include "record/versus.h"

#include <math.h>
#include <stdlib.h>

#define BIT(field) (1U << (field))
/* The table of the sides gives these, so a row repeats them only where a side has several. */
#define FIELDS_OF_SIDES (BIT(SETUP_MODEL) | BIT(SETUP_ENGINE) | BIT(SETUP_THREADS))

static unsigned differing_fields(const match *pair) {
    unsigned differing = 0;
    for (setup_field field = 0; pair->a && pair->b && field < SETUP_FIELDS; field++)
        if (!json_equal(side_setup_field(pair->a, field), side_setup_field(pair->b, field)))
            differing |= BIT(field);
    return differing;
}

/* Returns the fields that the row must name, given those that vary anywhere on the entry's side. */
static unsigned fields_to_name(const match *pair, unsigned varying_on_side) {
    unsigned differing = differing_fields(pair);
    unsigned named = (pair->varying & ~BIT(SETUP_SIZE)) | differing | BIT(SETUP_MODEL);
    if (differing & BIT(SETUP_MODEL))
        named &= pair->varying | ~(BIT(SETUP_ENGINE) | BIT(SETUP_THREADS));
    return named & (varying_on_side | ~FIELDS_OF_SIDES) &
           ~(BIT(SETUP_DEVICE_KIND) | BIT(SETUP_NAME));
}

static void set_setup(json_t *row, const char *key, const side_entry *entry, unsigned named) {
    char *text = NULL;
    for (setup_field field = 0; field < SETUP_FIELDS; field++) {
        char *phrase =
            named & BIT(field) ? case_setup_phrase(field, side_setup_field(entry, field)) : NULL;
        text_append(&text, ", ", phrase);
        free(phrase);
    }
    props_set_text(row, key, text);
    free(text);
}

static const char *name_of(const side_entry *entry) {
    return entry ? json_string_value(side_setup_field(entry, SETUP_NAME)) : NULL;
}

/* Returns the size that the match's entries share, or NULL. */
static const json_t *shared_size(const match *pair) {
    const json_t *size = side_setup_field(pair->a ? pair->a : pair->b, SETUP_SIZE);
    return json_is_number(size) && !(differing_fields(pair) & BIT(SETUP_SIZE)) ? size : NULL;
}

static json_t *start_row(const match *pair) {
    const side_entry *entry = pair->a ? pair->a : pair->b;
    char *text = case_text(entry->title, entry->work, shared_size(pair));
    char *name = xstrdup(name_of(entry));
    if (differing_fields(pair) & BIT(SETUP_NAME))
        text_append(&name, " / ", name_of(pair->b));
    json_t *row = json_object();
    props_set_text(row, KEY_CASE, text);
    props_set_text(row, KEY_NAME, name);
    props_set_text(row, KEY_UNIT, props_text(entry->work, KEY_UNIT));
    free(name);
    free(text);
    return row;
}

/* The parameters come last, so that a script can choose rows without reading their texts. */
static void finish_row(json_t *rows, json_t *row, const match *pair) {
    require_zero(json_object_update_missing(row, (pair->a ? pair->a : pair->b)->work),
                 "json_object_update_missing");
    if (shared_size(pair))
        props_set(row, KEY_SIZE_BYTES, json_deep_copy(shared_size(pair)));
    list_add(rows, row);
}

static void set_figures(json_t *row, const rate_estimate *a, const rate_estimate *b) {
    double ratio = b->rate / a->rate, margin = ratio_margin(a, b);
    props_set_real(row, KEY_A, a->rate);
    props_set_real(row, KEY_B, b->rate);
    props_set_real(row, KEY_RATIO, ratio);
    props_set_real(row, KEY_RATIO_LOW, ratio * exp(-margin));
    props_set_real(row, KEY_RATIO_HIGH, ratio * exp(margin));
    props_set_bool(row, KEY_IS_LEVEL, fabs(log(ratio)) <= fmax(margin, 0));
    props_set_real(row, KEY_RATIO_PER_WATT, ratio * a->power_w / b->power_w);
    props_set_real(row, "a_power_w", a->power_w);
    props_set_real(row, "b_power_w", b->power_w);
    props_set_int(row, KEY_A_DEVICES, (int64_t)a->device_count);
    props_set_int(row, KEY_B_DEVICES, (int64_t)b->device_count);
    props_set_int(row, KEY_A_RESULTS, (int64_t)a->result_count);
    props_set_int(row, KEY_B_RESULTS, (int64_t)b->result_count);
    props_set_int(row, KEY_A_OUTLIERS, (int64_t)a->outlier_count);
    props_set_int(row, KEY_B_OUTLIERS, (int64_t)b->outlier_count);
}

json_t *versus_matched_rows(const match_list *matches, const side *a, const side *b) {
    unsigned on_a = matching_varying_fields(a->entries, a->entry_count);
    unsigned on_b = matching_varying_fields(b->entries, b->entry_count);
    json_t *rows = json_array();
    for (size_t i = 0; i < matches->count; i++) {
        const match *pair = &matches->items[i];
        if (!pair->a || !pair->b)
            continue;
        json_t *row = start_row(pair);
        set_figures(row, &pair->a->estimate, &pair->b->estimate);
        set_setup(row, KEY_A_SETUP, pair->a, fields_to_name(pair, on_a));
        set_setup(row, KEY_B_SETUP, pair->b, fields_to_name(pair, on_b));
        finish_row(rows, row, pair);
    }
    return rows;
}

json_t *versus_unmatched_rows(const match_list *matches, const side *a, const side *b) {
    unsigned on_a = matching_varying_fields(a->entries, a->entry_count);
    unsigned on_b = matching_varying_fields(b->entries, b->entry_count);
    json_t *rows = json_array();
    for (size_t i = 0; i < matches->count; i++) {
        const match *pair = &matches->items[i];
        if (pair->a && pair->b)
            continue;
        const side_entry *entry = pair->a ? pair->a : pair->b;
        json_t *row = start_row(pair);
        props_set_text(row, KEY_SIDE, pair->a ? a->letter : b->letter);
        props_set_real(row, KEY_RATE, entry->estimate.rate);
        set_setup(row, KEY_SETUP, entry, fields_to_name(pair, pair->a ? on_a : on_b));
        finish_row(rows, row, pair);
    }
    return rows;
}
