#include "judge/versus/mismatch.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/text.h"
#include "judge/fleet/fleet.h"
#include "record/field.h"

#include <stdlib.h>
#include <string.h>

/* The search for the nearest two cases looks at this many of each side. */
enum { MOST_SEARCHED = 256, MOST_SUMMARY_BYTES = 80 };

/* Returns a new object of what must be equal for the entry to match. */
static json_t *fields_of(const side_entry *entry) {
    json_t *fields = field_fold(props_text(entry->work, KEY_BENCHMARK), entry->work);
    if (json_is_number(side_setup_field(entry, SETUP_SIZE)))
        props_set(fields, KEY_SIZE_BYTES, json_deep_copy(side_setup_field(entry, SETUP_SIZE)));
    return fields;
}

/* Returns a new list of the keys whose values differ. */
static json_t *differences(json_t *a, json_t *b) {
    json_t *keys = json_array(), *value;
    const char *key;
    json_object_foreach (a, key, value)
        if (!json_equal(value, json_object_get(b, key)))
            list_add(keys, value_text(key));
    json_object_foreach (b, key, value)
        if (!json_object_get(a, key))
            list_add(keys, value_text(key));
    return keys;
}

static json_t *searched_fields(const side *from) {
    json_t *list = json_array();
    for (size_t i = 0; i < size_min(from->entry_count, MOST_SEARCHED); i++)
        list_add(list, fields_of(&from->entries[i]));
    return list;
}

/* Moves the nearest two cases to *a and *b. Cases of one benchmark are nearer than any others. */
static void find_nearest(const json_t *of_a, const json_t *of_b, json_t **a, json_t **b) {
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < json_array_size(of_a); i++)
        for (size_t j = 0; j < json_array_size(of_b); j++) {
            json_t *keys = differences(json_array_get(of_a, i), json_array_get(of_b, j));
            size_t distance =
                json_array_size(keys) + (list_has(keys, KEY_BENCHMARK) ? SIZE_MAX / 2 : 0);
            if (distance < least) {
                least = distance;
                *a = json_array_get(of_a, i);
                *b = json_array_get(of_b, j);
            }
            json_decref(keys);
        }
}

static void report_nearest(json_t *a, json_t *b, run *record) {
    json_t *keys = differences(a, b);
    bool of_one_benchmark = !list_has(keys, KEY_BENCHMARK);
    char *titles = NULL, *values = NULL;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key = json_string_value(json_array_get(keys, i));
        if (!of_one_benchmark && strcmp(key, KEY_BENCHMARK) != 0)
            continue;
        char *title = strcmp(key, KEY_DTYPE) == 0   ? xstrdup("type")
                      : strcmp(key, KEY_SHAPE) == 0 ? xstrdup("size")
                                                    : field_title(key);
        char *in_a = field_text(key, json_object_get(a, key));
        char *in_b = field_text(key, json_object_get(b, key));
        char *phrase =
            xformat("%s (%s in A, %s in B)", title, in_a ? in_a : "none", in_b ? in_b : "none");
        text_append(&titles, ", ", title);
        text_append(&values, ", ", phrase);
        free(phrase);
        free(in_b);
        free(in_a);
        free(title);
    }
    fleet_report(record, NULL, NULL, VERDICT_INCOMPLETE, "missing",
                 "no case is on both sides. The nearest two differ in %s. Measure both sides with "
                 "the same command and options%s",
                 values ? values : "their setups, of which there are too many to pair",
                 list_has(keys, KEY_REGIME) && of_one_benchmark
                     ? "; a case that runs for long is sustained, as --min-time-ms can make it"
                     : "");
    record->summary = xstrdup("A and B have no case in common");
    if (titles && strlen(record->summary) + strlen(": they differ in ") + strlen(titles) <=
                      MOST_SUMMARY_BYTES)
        text_append(&record->summary, ": they differ in ", titles);
    free(values);
    free(titles);
    json_decref(keys);
}

void mismatch_report(const side *a, const side *b, run *record) {
    if (a->entry_count && b->entry_count) {
        json_t *of_a = searched_fields(a), *of_b = searched_fields(b);
        json_t *nearest_a = NULL, *nearest_b = NULL;
        find_nearest(of_a, of_b, &nearest_a, &nearest_b);
        report_nearest(nearest_a, nearest_b, record);
        json_decref(of_b);
        json_decref(of_a);
        return;
    }
    const side *const sides[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (!sides[i]->entry_count)
            fleet_report(record, NULL, NULL, VERDICT_INCOMPLETE, "missing",
                         "%s (%s) holds no verified rate of a product, a transfer or a collective",
                         sides[i]->letter, sides[i]->path);
    record->summary = xformat("A and B cannot be compared: %s measured speed",
                              a->entry_count   ? "B has no"
                              : b->entry_count ? "A has no"
                                               : "neither has a");
}
