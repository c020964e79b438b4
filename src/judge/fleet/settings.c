/* Reports the devices whose drivers, libraries or limits differ from most of their model. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"

#include <stdlib.h>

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
