#include "judge/fleet/unjudged.h"

#include "judge/node/summary.h"

#include <stdlib.h>

void unjudged_report(const fleet *self, run *into) {
    json_t *by_model = json_object(), *cases;
    for (size_t i = 0; i < self->sample_count; i++) {
        if (!self->samples[i].is_unjudged)
            continue;
        const json_t *group = json_object_get(self->groups, self->samples[i].group);
        const char *model = props_text(group, KEY_MODEL);
        model = model ? model : "an unnamed model";
        if (!json_object_get(by_model, model))
            props_set(by_model, model, json_array());
        list_add_once(json_object_get(by_model, model), props_text(group, KEY_CASE));
    }
    const char *model;
    json_object_foreach (by_model, model, cases) {
        char *names = list_join(cases, ", ");
        finding *added = fleet_report(
            into, NULL, NULL, VERDICT_WARN, "config",
            "the speed of %s on %s is unjudged: gemmbench has no figure for it, so the devices "
            "were "
            "held only against one another, and all may be slow. Give earlier runs as --baseline, "
            "or run check with --limits",
            names, model);
        summary_set_brief(added, "speed not checked: there is no reference for %s", names);
        props_set_text(added->details, KEY_CAUSE, KEY_UNJUDGED);
        free(names);
    }
    json_decref(by_model);
}
