#include "judge/node/criteria.h"

#include "judge/likeness.h"
#include "judge/node/limit.h"
#include "judge/node/references/references.h"
#include "measure/sampler.h"
#include "measure/trial.h"
#include "record/baseline.h"
#include "thread/watchdog.h"

#include <math.h>

void acceptance_criteria_add_limit(acceptance_criteria *self, const char *option, double least,
                                   const char *unit) {
    if (isnan(least))
        return;
    json_t *row = json_object();
    props_set_text(row, KEY_OPTION, option);
    props_set_text(row, KEY_UNIT, unit);
    props_set_real(row, KEY_MIN, least);
    list_add(self->limits, row);
}

static status read_limits(acceptance_criteria *self, const char *path) {
    if (!path) {
        self->limits = json_array();
        return STATUS_OK;
    }
    status outcome = table_read(path, limit_columns, &self->limits);
    return outcome == STATUS_OK ? limits_normalise(path, self->limits) : outcome;
}

status acceptance_criteria_load(const char *limits_path, const char *baseline_path,
                                acceptance_criteria *self) {
    status outcome = read_limits(self, limits_path);
    if (outcome == STATUS_OK && baseline_path)
        outcome = baseline_load(baseline_path, &self->baselines);
    if (outcome == STATUS_OK && baseline_path)
        self->baseline_index = baseline_index_create(self->baselines.items, self->baselines.count);
    self->rules = (criteria){.limits = self->limits,
                             .baselines = self->baselines.items,
                             .baseline_count = self->baselines.count,
                             .baseline_index = self->baseline_index};
    return outcome == STATUS_OK && baseline_path ? watchdog_check() : outcome;
}

static bool applies_to_plan(const json_t *row, const run *record, const plan *cases) {
    bool applies = false;
    for (size_t i = 0; i < cases->count && !applies; i++) {
        const bench_case *spec = cases->cases[i];
        result *planned = trial_blank_result(spec);
        if (spec->benchmark->has_regime)
            props_set_text(planned->params, KEY_REGIME,
                           sampler_is_sustained(&spec->sampling) ? "sustained" : "burst");
        applies = limit_applies(row, likeness_device(record, planned), planned);
        result_destroy(planned);
    }
    return applies;
}

/* One file may serve a mixed fleet, so a row for another model may match nothing here. Every other
 * row must match a case, and so must at least one row of the file. */
status acceptance_criteria_fit_plan(const acceptance_criteria *self, const run *record,
                                    const plan *cases) {
    const json_t *unmatched = NULL;
    bool any_applies = false, is_mistake = false;
    for (size_t i = 0; i < json_array_size(self->limits) && !is_mistake; i++) {
        const json_t *row = json_array_get(self->limits, i);
        if (props_text(row, KEY_OPTION))
            continue;
        if (applies_to_plan(row, record, cases))
            any_applies = true;
        else if ((is_mistake = !limit_is_for_other_model(row, record)) || !unmatched)
            unmatched = row;
    }
    if (!unmatched || (any_applies && !is_mistake))
        return STATUS_OK;
    const char *name = props_text(json_array_get(record->devices, 0), KEY_NAME);
    error_set("this limit matches nothing that is measured here, on %s; --dry-run without --limits "
              "lists the cases",
              name ? name : "no device");
    return table_blame(props_text(unmatched, KEY_FILE), props_int(unmatched, KEY_LINE, 0));
}

void acceptance_criteria_clear(acceptance_criteria *self) {
    baseline_index_destroy(self->baseline_index);
    run_list_clear(&self->baselines);
    json_decref(self->limits);
    *self = (acceptance_criteria){0};
}
