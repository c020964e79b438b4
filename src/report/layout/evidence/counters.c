/* Draws a GPU's health counters before and after a run, and what its sensors read under load. */
#include "report/layout/evidence/parts.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/node/evidence.h"
#include "record/excerpt.h"
#include "record/field.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct counter {
    const char *key, *title;
    bool is_flag;
} counter;

static const counter counters[] = {
    {KEY_ECC_ENABLED, "ECC is on", true},
    {KEY_ECC_CORRECTED, "corrected ECC errors since the driver was loaded", false},
    {KEY_ECC_UNCORRECTED, "uncorrected ECC errors since the driver was loaded", false},
    {KEY_SRAM_THRESHOLD_EXCEEDED, "SRAM errors are over NVIDIA's threshold", true},
    {KEY_REMAPPED_CORRECTED, "rows remapped for corrected errors", false},
    {KEY_REMAPPED_UNCORRECTED, "rows remapped for uncorrected errors", false},
    {KEY_REMAP_PENDING, "a row remapping is pending", true},
    {KEY_REMAP_FAILED, "a row remapping has failed", true},
    {KEY_RETIRED_PAGES, "retired pages", false},
    {KEY_RETIREMENT_PENDING, "a page retirement is pending", true},
    {KEY_PCIE_REPLAYS, "PCIe replays", false},
    {KEY_NVLINKS_UP, "NVLinks that are up", false},
    {KEY_FABRIC, "NVLink fabric", false},
    {KEY_RECOVERY_ACTION, "recovery action that the driver asks for (0 is none)", false},
    {KEY_OTHER_PROCESSES, "other processes on the GPU", false},
};

static char *reading_text(const counter *row, const json_t *readings) {
    const json_t *value = json_object_get(readings, row->key);
    if (row->is_flag && json_is_number(value))
        return xstrdup(json_number_value(value) != 0 ? "yes" : "no");
    char *text = field_text(row->key, value);
    char *links = strcmp(row->key, KEY_NVLINKS_UP) == 0 && text
                      ? field_text(KEY_NVLINKS, json_object_get(readings, KEY_NVLINKS))
                      : NULL;
    text_append(&text, " of ", links);
    free(links);
    return text;
}

static void draw_readings(page *target, const json_t *health) {
    const json_t *before = json_object_get(health, KEY_BEFORE);
    const json_t *after = json_object_get(health, KEY_AFTER);
    grid cells = {0};
    grid_add_column(&cells, "counter", COLUMN_KEY);
    grid_add_column(&cells, "before", COLUMN_RIGHT);
    grid_add_column(&cells, "after", COLUMN_RIGHT);
    for (const counter *row = counters; row < counters + COUNT_OF(counters); row++) {
        char *first = reading_text(row, before), *second = reading_text(row, after);
        if (first || second) {
            bool is_same =
                json_equal(json_object_get(before, row->key), json_object_get(after, row->key));
            grid_add_row(&cells);
            grid_set(&cells, 0, TONE_PLAIN, row->title);
            grid_set(&cells, 1, TONE_PLAIN, first ? first : "unread");
            grid_set(&cells, 2, is_same || !second ? TONE_PLAIN : TONE_BAD,
                     second ? second : "unread");
        }
        free(second);
        free(first);
    }
    page_table(target, &cells);
}

static void draw_events(page *target, const json_t *health) {
    const json_t *xids = json_object_get(health, KEY_XIDS);
    char *numbers = field_text(KEY_XIDS, xids);
    char *unread = list_join(json_object_get(health, KEY_UNREAD), ", ");
    page_note(target, numbers ? TONE_BAD : TONE_STRONG, "Xids in the run:",
              numbers               ? numbers
              : json_is_array(xids) ? "none"
                                    : "they could not be watched");
    if (props_text(health, KEY_UNAVAILABLE))
        page_note(target, TONE_WARN, "Nothing could be read:", props_text(health, KEY_UNAVAILABLE));
    if (unread)
        page_note(target, TONE_WARN, "Queries that failed:", unread);
    free(unread);
    free(numbers);
}

/* Appends the range of one sensor over the run's cases, if any of them read it. */
static void append_range(char **text, const run *record, const char *key, const char *before,
                         const char *after) {
    double least = NAN, most = NAN;
    for (size_t i = 0; i < record->result_count; i++) {
        least = fmin(least, props_real(record->results[i]->sensors, key));
        most = fmax(most, props_real(record->results[i]->sensors, key));
    }
    if (isnan(most))
        return;
    char *range = round(least) == round(most)
                      ? xformat("%s%.0f%s", before, most, after)
                      : xformat("%s%.0f to %.0f%s", before, least, most, after);
    text_append(text, ", ", range);
    free(range);
}

static void draw_sensors(page *target, const run *record) {
    char *text = NULL;
    append_range(&text, record, KEY_CLOCK_MHZ, "", " MHz");
    append_range(&text, record, KEY_POWER_W, "", " W");
    append_range(&text, record, KEY_TEMPERATURE_C, "", " C");
    append_range(&text, record, KEY_PCIE_GEN, "PCIe generation ", "");
    append_range(&text, record, KEY_PCIE_WIDTH, "", " lanes");
    json_t *reasons = json_array(), *samples;
    const char *reason;
    for (size_t i = 0; i < record->result_count; i++)
        json_object_foreach (json_object_get(record->results[i]->sensors, KEY_THROTTLE_SAMPLES),
                             reason, samples)
            if (json_number_value(samples) > 0)
                list_add_once(reasons, reason);
    char *throttled = list_join(reasons, ", ");
    text_append(&text, "; the clock was held by ", throttled);
    if (text)
        page_note(target, TONE_STRONG, "Under load:", text);
    free(throttled);
    json_decref(reasons);
    free(text);
}

void evidence_draw_counters(page *target, const run *record, const char *detail) {
    const json_t *health = evidence_health(record, props_text(excerpt_facts(record), KEY_DEVICE));
    page_heading(target, 2, "Health", detail);
    if (health) {
        draw_readings(target, health);
        draw_events(target, health);
    } else {
        page_note(target, TONE_WARN, NULL,
                  "This run has no health counters. check, burn and memtest save those of a GPU.");
    }
    draw_sensors(target, record);
}
