/* Reports the hosts that were expected, but for which there is no run. */
#include "judge/fleet/findings.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

void fleet_report_missing(const fleet *self, const json_t *expected, run *into) {
    json_t *whole = json_object(), *shortened = json_object();
    for (void *each = json_object_iter(self->hosts); each;
         each = json_object_iter_next(self->hosts, each)) {
        char *name = text_lower_case(json_object_iter_key(each));
        props_set_bool(whole, name, true);
        name[strcspn(name, ".")] = '\0';
        props_set_bool(shortened, name, true);
        free(name);
    }
    json_t *reported = json_object();
    for (size_t i = 0; i < json_array_size(expected); i++) {
        const char *typed = json_string_value(json_array_get(expected, i));
        char *name = text_lower_case(typed);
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
