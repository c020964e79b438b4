/* Reports the devices whose drivers, libraries or limits differ from most of their model. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "record/hosts.h"

#include <stdlib.h>
#include <string.h>

/* These settings are in the fleet's order. */
typedef struct setting_list {
    fleet_setting *settings;
    size_t setting_count;
} setting_list;

enum depth { SAME_NAME, SAME_VALUE, SAME_VALUE_AND_HOST };

/* Returns the index after the settings, from `first` on, that have its model and name, and as much
 * more in common with it as `depth` says. */
static size_t setting_end(const setting_list *self, size_t first, enum depth depth) {
    const fleet_setting *one = &self->settings[first], *other = one;
    while (other < self->settings + self->setting_count && other->model == one->model &&
           other->name == one->name && (depth < SAME_VALUE || other->value == one->value) &&
           (depth < SAME_VALUE_AND_HOST || other->place.host == one->place.host))
        other++;
    return (size_t)(other - self->settings);
}

static void report_odd_values(const setting_list *self, size_t first, size_t end, run *into) {
    const char *usual = NULL;
    size_t most = 0;
    bool any_wrong_kernel = false;
    for (size_t at = first, next; at < end; at = next) {
        next = setting_end(self, at, SAME_VALUE);
        any_wrong_kernel |= self->settings[at].is_wrong_kernel;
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
        finding *added = fleet_report(
            into, odd->place.host, next - at > 1 ? NULL : odd->place.id, VERDICT_WARN, "config",
            "%s is %s%s, where %zu of %zu %s have %s%s", odd->name, odd->value, which, most,
            end - first, odd->model, usual,
            any_wrong_kernel
                ? ". A rate on a wrong BLAS kernel is compared only with others on that kernel"
                : "");
        if (strcmp(odd->name, GPU_COUNT_SETTING) == 0)
            props_set_int(added->details, KEY_EXPECTED_GPUS, strtol(usual, NULL, 10));
        free(which);
    }
}

/* The table also shows a wrong kernel that all the hosts share, which is no odd value. */
static void show_wrong_kernels(const setting_list *self, run *into) {
    enum { MOST_HOSTS_NAMED = 8 };
    if (self->setting_count == 0)
        return;
    json_t *rows = json_array();
    for (size_t first = 0, end; first < self->setting_count; first = end) {
        end = setting_end(self, first, SAME_VALUE);
        json_t *hosts = json_array(), *row = json_object();
        for (size_t at = first; at < end; at = setting_end(self, at, SAME_VALUE_AND_HOST))
            list_add(hosts, value_text(self->settings[at].place.host));
        char *phrase = hosts_phrase(hosts, MOST_HOSTS_NAMED);
        props_set_text(row, KEY_MODEL, self->settings[first].model);
        props_set_text(row, KEY_LIBRARY, self->settings[first].value);
        props_set_text(row, KEY_HOSTS, phrase);
        list_add(rows, row);
        free(phrase);
        json_decref(hosts);
    }
    props_set(into->tables, "wrong BLAS kernel", rows);
}

static setting_list wrong_kernels_of(const fleet *all) {
    setting_list self = {xcalloc(all->setting_count, sizeof *self.settings), 0};
    for (size_t i = 0; i < all->setting_count; i++)
        if (all->settings[i].is_wrong_kernel)
            self.settings[self.setting_count++] = all->settings[i];
    return self;
}

void fleet_report_settings(const fleet *self, run *into) {
    setting_list compared = {self->settings, self->setting_count}, shown = wrong_kernels_of(self);
    for (size_t first = 0, end; first < compared.setting_count; first = end) {
        end = setting_end(&compared, first, SAME_NAME);
        report_odd_values(&compared, first, end, into);
    }
    show_wrong_kernels(&shown, into);
    free(shown.settings);
}
