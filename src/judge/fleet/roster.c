/* Judgements that need no rate: who failed, who differs, who is silent. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* At most this many faults are merged at a time, because each is compared with all the others. */
enum { MOST_MERGED = 256 };

static bool same_detail(const finding *one, const finding *other, const char *key) {
    json_t *mine = json_object_get(one->details, key), *its = json_object_get(other->details, key);
    return mine == its || json_equal(mine, its);
}

/* Tells whether two findings about one device can be merged. They can if their messages are equal,
 * or if one run found both cases slow, or could not measure them, for the same cause. */
static bool can_merge(const finding *one, const finding *other) {
    if (one->verdict != other->verdict || one->kind != other->kind ||
        !same_detail(one, other, KEY_RANK))
        return false;
    return one->message == other->message ||
           (one->device && text_find("slow,missing", one->kind) >= 0 &&
            same_detail(one, other, KEY_FILE) && same_detail(one, other, KEY_CAUSE));
}

static void report_device_faults(const fleet_fault *faults, size_t count, run *into) {
    bool *merged = xcalloc(count, sizeof *merged);
    for (size_t i = 0; i < count; i++) {
        if (merged[i])
            continue;
        const finding *saved = &faults[i].finding;
        size_t others = 0;
        for (size_t j = i + 1; j < count; j++)
            if (can_merge(saved, &faults[j].finding)) {
                merged[j] = true;
                others += faults[j].finding.message != faults[j - 1].finding.message;
            }
        char *more = others ? xformat(" (and %zu more like it)", others) : xstrdup("");
        finding *added = fleet_report(into, saved->host, saved->device, saved->verdict, saved->kind,
                                      "%s%s", saved->message, more);
        require_zero(json_object_update(added->details, saved->details), "json_object_update");
        free(more);
    }
    free(merged);
}

void fleet_report_faults(const fleet *self, run *into) {
    const fleet_fault *faults = self->faults;
    for (size_t first = 0, end; first < self->fault_count; first = end) {
        for (end = first + 1; end < self->fault_count && end - first < MOST_MERGED &&
                              faults[end].place.host == faults[first].place.host &&
                              faults[end].place.id == faults[first].place.id;)
            end++;
        report_device_faults(faults + first, end - first, into);
    }
}

enum depth { SAME_NAME, SAME_VALUE, SAME_VALUE_AND_HOST };

/* Returns the index after the settings, from `first` on, that have its model and name, and as much
 * more in common with it as `depth` says. */
static size_t setting_end(const fleet *self, size_t first, enum depth depth) {
    const fleet_setting *one = &self->settings[first], *other = one;
    while (other < self->settings + self->setting_count && other->model == one->model &&
           other->name == one->name && (depth < SAME_VALUE || other->value == one->value) &&
           (depth < SAME_VALUE_AND_HOST || other->place.host == one->place.host))
        other++;
    return (size_t)(other - self->settings);
}

static void report_odd_values(const fleet *self, size_t first, size_t end, run *into) {
    const char *usual = NULL;
    size_t most = 0;
    for (size_t at = first, next; at < end; at = next) {
        next = setting_end(self, at, SAME_VALUE);
        /* Of two values that are equally common, the higher counts as the usual one. */
        if (next - at >= most) {
            most = next - at;
            usual = self->settings[at].value;
        }
    }
    for (size_t at = first, next; at < end; at = next) {
        const fleet_setting *odd = &self->settings[at];
        next = setting_end(self, at, SAME_VALUE_AND_HOST);
        if (odd->value == usual)
            continue;
        char *which = next - at > 1 ? xformat(" on %zu devices", next - at) : xstrdup("");
        fleet_report(into, odd->place.host, next - at > 1 ? NULL : odd->place.id, VERDICT_WARN,
                     "config", "%s is %s%s, where %zu of %zu %s have %s", odd->name, odd->value,
                     which, most, end - first, odd->model, usual);
        free(which);
    }
}

void fleet_report_settings(const fleet *self, run *into) {
    for (size_t first = 0, end; first < self->setting_count; first = end) {
        end = setting_end(self, first, SAME_NAME);
        report_odd_values(self, first, end, into);
    }
}

static char *lower_case(const char *name) {
    char *copy = xstrdup(name);
    for (char *c = copy; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return copy;
}

void fleet_report_missing(const fleet *self, const json_t *expected, run *into) {
    json_t *whole = json_object(), *shortened = json_object();
    for (void *each = json_object_iter(self->hosts); each;
         each = json_object_iter_next(self->hosts, each)) {
        char *name = lower_case(json_object_iter_key(each));
        props_set_bool(whole, name, true);
        name[strcspn(name, ".")] = '\0';
        props_set_bool(shortened, name, true);
        free(name);
    }
    json_t *reported = json_object();
    for (size_t i = 0; i < json_array_size(expected); i++) {
        const char *typed = json_string_value(json_array_get(expected, i));
        char *name = lower_case(typed);
        bool known =
            props_bool(whole, name) || props_bool(shortened, name) || props_bool(reported, name);
        props_set_bool(reported, name, true);
        name[strcspn(name, ".")] = '\0';
        if (!known && !props_bool(whole, name))
            fleet_report(into, typed, NULL, VERDICT_INCOMPLETE, "missing",
                         "no file holds a measurement from %s", typed);
        free(name);
    }
    json_decref(reported);
    json_decref(shortened);
    json_decref(whole);
}
