/* Judgements that need no rate: who failed, who differs, who is silent. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FOLDED = 256 }; /* at a time, since each is held against all the others */

static bool same_detail(const finding *one, const finding *other, const char *key) {
    json_t *mine = json_object_get(one->details, key), *its = json_object_get(other->details, key);
    return mine == its || json_equal(mine, its);
}

/* Of one device: the same words, or further cases that one run found slow or could not measure for
 * the same cause. */
static bool says_the_same(const finding *one, const finding *other) {
    if (one->verdict != other->verdict || one->kind != other->kind ||
        !same_detail(one, other, KEY_RANK))
        return false;
    return one->message == other->message ||
           (one->device && text_find("slow,missing", one->kind) >= 0 &&
            same_detail(one, other, KEY_FILE) && same_detail(one, other, "cause"));
}

static void report_device_faults(const fleet_fault *faults, size_t count, run *into) {
    bool *folded = xcalloc(count, sizeof *folded);
    for (size_t i = 0; i < count; i++) {
        if (folded[i])
            continue;
        const finding *saved = &faults[i].finding;
        size_t others = 0;
        for (size_t j = i + 1; j < count; j++)
            if (says_the_same(saved, &faults[j].finding)) {
                folded[j] = true;
                others += faults[j].finding.message != faults[j - 1].finding.message;
            }
        char *more = others ? xformat(" (and %zu more like it)", others) : xstrdup("");
        finding *added = fleet_report(into, saved->host, saved->device, saved->verdict, saved->kind,
                                      "%s%s", saved->message, more);
        require_zero(json_object_update(added->details, saved->details), "json_object_update");
        free(more);
    }
    free(folded);
}

void fleet_report_faults(const fleet *self, run *into) {
    const fleet_fault *faults = self->faults;
    for (size_t first = 0, end; first < self->fault_count; first = end) {
        for (end = first + 1; end < self->fault_count && end - first < MOST_FOLDED &&
                              faults[end].place.host == faults[first].place.host &&
                              faults[end].place.id == faults[first].place.id;)
            end++;
        report_device_faults(faults + first, end - first, into);
    }
}

/* The end of the traits from `first` on that share its model and name, and to this `depth` also its
 * value (1) and its host (2). */
static size_t trait_end(const fleet *self, size_t first, int depth) {
    const fleet_trait *one = &self->traits[first], *other = one;
    while (other < self->traits + self->trait_count && other->model == one->model &&
           other->name == one->name && (depth < 1 || other->value == one->value) &&
           (depth < 2 || other->place.host == one->place.host))
        other++;
    return (size_t)(other - self->traits);
}

static void report_odd_values(const fleet *self, size_t first, size_t end, run *into) {
    const char *usual = NULL;
    size_t most = 0;
    for (size_t at = first, next; at < end; at = next) {
        next = trait_end(self, at, 1);
        if (next - at >= most) { /* of two that are as common, the higher is the norm */
            most = next - at;
            usual = self->traits[at].value;
        }
    }
    for (size_t at = first, next; at < end; at = next) {
        const fleet_trait *odd = &self->traits[at];
        next = trait_end(self, at, 2);
        if (odd->value == usual)
            continue;
        char *which = next - at > 1 ? xformat(" on %zu devices", next - at) : xstrdup("");
        fleet_report(into, odd->place.host, next - at > 1 ? NULL : odd->place.id, VERDICT_WARN,
                     "config", "%s is %s%s, where %zu of %zu %s have %s", odd->name, odd->value,
                     which, most, end - first, odd->model, usual);
        free(which);
    }
}

void fleet_report_traits(const fleet *self, run *into) {
    for (size_t first = 0, end; first < self->trait_count; first = end) {
        end = trait_end(self, first, 0);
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
