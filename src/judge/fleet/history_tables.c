/* Lists what no longer counts, so that nothing leaves a comparison unseen. */
#include "judge/fleet/history.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "judge/fleet/order.h"

enum { MOST_SHOWN = 32 };

#define KEY_CLEARED_IN "cleared_in"
#define KEY_REPLACED_BY "replaced_by"

/* These columns would make a table too wide to read. */
static json_t *without_long_columns(json_t *row) {
    static const char *const keys[] = {KEY_IDENTITY, KEY_FILE, KEY_CLEARED_IN, KEY_REPLACED_BY};
    json_t *copy = json_copy(row);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        (void)json_object_del(copy, keys[i]); /* It may be absent. */
    return copy;
}

static void set_day(json_t *row, const char *key, const fleet_place *place) {
    props_set(row, key, json_stringn(place->started, strcspn(place->started, "T")));
}

/* `details` gets all the rows, and a table gets the first of them. Takes ownership of `rows`. */
static void show(run *into, const char *key, const char *title, json_t *rows) {
    size_t count = json_array_size(rows);
    json_t *shown = json_array();
    for (size_t i = 0; i < count && i < MOST_SHOWN; i++)
        list_add(shown, without_long_columns(json_array_get(rows, i)));
    char *whole = count > MOST_SHOWN ? xformat("%s, the first %d of %zu", title, MOST_SHOWN, count)
                                     : xstrdup(title);
    if (count > 0)
        props_set(into->tables, whole, json_incref(shown));
    props_set(into->details, key, rows);
    json_decref(shown);
    free(whole);
}

static json_t *cleared_row(const fleet *self, const fleet_fault *fault) {
    const fleet_place *place = &fault->place;
    const fleet_run *clearing = &self->runs[fault->cleared_by];
    char *outcome =
        xformat("%s on %.10s", fault->is_of_replaced_card ? "a new card passed" : "passed",
                clock_utc_of(clearing->started).text);
    json_t *row = json_object();
    props_set_text(row, KEY_HOST, place->host);
    props_set_text(row, KEY_DEVICE, place->id);
    set_day(row, KEY_DATE, place);
    props_set_text(row, "was", verdict_name(fault->finding.verdict));
    props_set_text(row, KEY_FAULT, fault->finding.message);
    props_set_text(row, KEY_SINCE, outcome);
    props_set_text(row, KEY_IDENTITY, place->identity);
    props_set_text(row, KEY_FILE, self->runs[place->run].file);
    props_set_text(row, KEY_CLEARED_IN, clearing->file);
    free(outcome);
    return row;
}

/* Returns false if the set already has a fault of this device with these words. */
static bool add_to_set(json_t *set, const fleet_fault *fault) {
    char *key = xformat("%s\n%s\n%s", fault->place.identity, fault->place.id ? fault->place.id : "",
                        fault->finding.message);
    bool is_new = !json_object_get(set, key);
    props_set_bool(set, key, true);
    free(key);
    return is_new;
}

/* The worst come first. A fault that many runs found is listed once, or not at all if it is back.
 */
static json_t *cleared_rows(const fleet *self) {
    json_t *rows = json_array(), *listed = json_object();
    for (size_t i = 0; i < self->fault_count; i++)
        add_to_set(listed, &self->faults[i]);
    for (verdict level = VERDICT_WRONG; level > VERDICT_PASS; level--)
        for (size_t i = 0; i < self->cleared_count; i++)
            if (self->cleared[i].finding.verdict == level && add_to_set(listed, &self->cleared[i]))
                list_add(rows, cleared_row(self, &self->cleared[i]));
    json_decref(listed);
    return rows;
}

static int by_old_place(const void *left, const void *right) {
    return fleet_place_order(&((const fleet_replacement *)left)->old,
                             &((const fleet_replacement *)right)->old);
}

static json_t *replaced_rows(const fleet *self) {
    fleet_replacement *sorted = xcalloc(self->replacement_count, sizeof *sorted);
    for (size_t i = 0; i < self->replacement_count; i++)
        sorted[i] = self->replacements[i];
    sort(sorted, self->replacement_count, sizeof *sorted, by_old_place);
    json_t *rows = json_array();
    for (const fleet_replacement *each = sorted; each < sorted + self->replacement_count; each++) {
        json_t *row = json_object();
        props_set_text(row, KEY_HOST, each->old.host);
        props_set_text(row, KEY_DEVICE, each->old.id);
        props_set_text(row, KEY_UUID, each->old.identity);
        set_day(row, "last_seen", &each->old);
        props_set_text(row, KEY_REPLACED_BY, each->new.identity);
        list_add(rows, row);
    }
    free(sorted);
    return rows;
}

void history_show(const fleet *self, run *into) {
    show(into, "cleared", "cleared faults", cleared_rows(self));
    show(into, "replaced", "replaced GPUs", replaced_rows(self));
}
