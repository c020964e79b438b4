#include "accept/criteria.h"

#include "accept/plan.h"
#include "base/alloc.h"
#include "device/inventory.h"
#include "judge/likeness.h"
#include "judge/node/limit.h"
#include "judge/node/summary.h"
#include "measure/trial.h"
#include "record/baseline.h"

#include <math.h>
#include <stdlib.h>

/* `option` names the limit in messages. There is none if `least` is NaN. */
static void add_option_limit(acceptance_criteria *self, const char *option, double least,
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

status acceptance_criteria_read(const check_request *asked, acceptance_criteria *self) {
    status outcome = read_limits(self, asked->limits_path);
    if (outcome == STATUS_OK && asked->baseline_path)
        outcome = baseline_load(asked->baseline_path, &self->baselines);
    if (outcome != STATUS_OK)
        return outcome;
    add_option_limit(self, "--min-gflops", asked->min_gflops, UNIT_GFLOPS);
    add_option_limit(self, "--min-gbs", asked->min_gbs, UNIT_GBS);
    self->rules = (criteria){
        .skip_model = asked->ignore_model,
        .skip_siblings = asked->ignore_siblings,
        .limits = self->limits,
        .baselines = self->baselines.items,
        .baseline_count = self->baselines.count,
        .warn_unjudged = true,
    };
    return STATUS_OK;
}

static bool applies_to_plan(const json_t *row, const run *record, const plan *cases) {
    bool applies = false;
    for (size_t i = 0; i < cases->count && !applies; i++) {
        const bench_case *spec = cases->cases[i];
        result *planned = trial_blank_result(spec);
        if (spec->benchmark->has_regime)
            props_set_text(planned->params, KEY_REGIME,
                           accept_case_is_sustained(spec) ? "sustained" : "burst");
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

static status count_gpus(void *count) {
    const device_list *gpus = NULL;
    status outcome = inventory_gpus(&gpus);
    for (size_t i = 0; outcome == STATUS_OK && i < gpus->count; i++)
        *(int64_t *)count += !gpus->items[i]->fault;
    return outcome;
}

/* A clause that names a variable that is set and may hide GPUs, for the caller to free, or NULL. */
static char *mention_hiding_variable(void) {
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        if (getenv(vendors[each].hiding_variable))
            return xformat(", and %s is set", vendors[each].hiding_variable);
    return NULL;
}

status acceptance_criteria_count_gpus(run *record, int64_t expected) {
    static int64_t found; /* a thread that is left behind may still write it */
    status outcome = watchdog_call("the driver", "starting", count_gpus, &found);
    if (outcome != STATUS_OK || found == expected)
        return outcome;
    bool fewer = found < expected;
    char *hidden = mention_hiding_variable();
    char *counts = xformat("found %lld GPU%s, expected %lld", (long long)found,
                           found == 1 ? "" : "s", (long long)expected);
    finding *added =
        run_add_finding(record, fewer ? VERDICT_FAIL : VERDICT_WARN, fewer ? "missing" : "config",
                        NULL, "%s; the PCI bus shows %d%s", counts, inventory_gpus_on_bus(),
                        hidden  ? hidden
                        : fewer ? "; see lspci and dmesg"
                                : "");
    free(hidden);
    summary_set_brief(added, "%s", counts);
    free(counts);
    return STATUS_OK;
}

void acceptance_criteria_clear(acceptance_criteria *self) {
    run_list_clear(&self->baselines);
    json_decref(self->limits);
    *self = (acceptance_criteria){0};
}
