/* Reports the faults that the runs themselves found, and merges those that repeat one another. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/machines.h"

#include <stdlib.h>

/* At most this many faults are merged at a time, because each is compared with all the others. */
enum { MOST_MERGED = 256 };

static bool same_detail(const finding *one, const finding *other, const char *key) {
    json_t *mine = json_object_get(one->details, key), *its = json_object_get(other->details, key);
    return mine == its || json_equal(mine, its);
}

/* Tells whether two findings about one device can be merged. They can if their messages are equal,
 * or if both cases were slow, or could not be measured, for the same cause. */
static bool can_merge(const finding *one, const finding *other) {
    if (one->verdict != other->verdict || one->kind != other->kind ||
        !same_detail(one, other, KEY_RANK))
        return false;
    return one->message == other->message ||
           (one->device && text_find("slow,drift,missing", one->kind) >= 0 &&
            same_detail(one, other, KEY_CAUSE));
}

/* A wrong answer that comes back in run after run has other numbers in its message each time. */
static bool is_wrong_again(const fleet_fault *one, const fleet_fault *other) {
    return one->finding.verdict == VERDICT_WRONG && other->finding.verdict == VERDICT_WRONG &&
           one->finding.device && one->place.run != other->place.run && one->demand_count &&
           other->demand_count && one->demands->task.test == other->demands->task.test;
}

static void report_device_faults(const fleet *self, const fleet_fault *faults, size_t count,
                                 run *into) {
    bool *merged = xcalloc(count, sizeof *merged);
    for (size_t i = 0; i < count; i++) {
        if (merged[i])
            continue;
        const finding *saved = &faults[i].finding;
        size_t others = 0;
        for (size_t j = i + 1; j < count; j++)
            if (!merged[j] &&
                (can_merge(saved, &faults[j].finding) || is_wrong_again(&faults[i], &faults[j]))) {
                merged[j] = true;
                others += faults[j].finding.message != faults[j - 1].finding.message;
            }
        char *more = others ? xformat(" (and %zu more like it)", others) : xstrdup("");
        char *why = faults[i].why_it_stands
                        ? xformat(". A later run does not clear this, because it %s",
                                  faults[i].why_it_stands)
                        : xstrdup("");
        char *where = machines_tell_apart(self, &faults[i].place);
        finding *added = fleet_report(into, saved->host, saved->device, saved->verdict, saved->kind,
                                      "%s%s%s%s", saved->message, where, more, why);
        if (faults[i].place.slot)
            props_set_text(added->details, KEY_IDENTITY, faults[i].place.identity);
        require_zero(json_object_update(added->details, saved->details), "json_object_update");
        fleet_share_blame(added, &faults[i].place);
        free(where);
        free(why);
        free(more);
    }
    free(merged);
}

void fleet_report_faults(const fleet *self, run *into) {
    const fleet_fault *faults = self->faults;
    for (size_t first = 0, end; first < self->fault_count; first = end) {
        for (end = first + 1; end < self->fault_count && end - first < MOST_MERGED &&
                              faults[end].place.host == faults[first].place.host &&
                              faults[end].place.id == faults[first].place.id &&
                              faults[end].place.identity == faults[first].place.identity;)
            end++;
        report_device_faults(self, faults + first, end - first, into);
    }
}
