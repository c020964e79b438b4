/* Copies what the sign-off says of a run: what it was asked to do, and what it left out. */
#include "judge/fleet/intake.h"
#include "judge/likeness.h"
#include "judge/node/speed.h"
#include "record/sign_off.h"

#include <string.h>

/* The simulator's driver names its GPUs so. */
#define SIMULATED_PREFIX "Simulated "

static void note_hardware(const intake *self, run_terms *terms) {
    json_t *names = json_array(), *entry;
    size_t position;
    json_array_foreach (self->record->devices, position, entry) {
        const char *name = props_text(entry, KEY_NAME);
        if (!name || props_is(entry, KEY_ID, "cpu"))
            continue;
        list_add_once(names, name);
        self->fleet->is_simulated |= strncmp(name, SIMULATED_PREFIX, strlen(SIMULATED_PREFIX)) == 0;
    }
    terms->gpu_models = fleet_intern_and_free(self->fleet, list_join(names, " and "));
    json_decref(names);
}

/* Returns the gaps that a result closes, as bits. */
static unsigned gaps_closed_by(const run *record, const result *measured) {
    bool is_between_gpus = likeness_route(measured) == ROUTE_PEER ||
                           props_int(measured->params, KEY_RANKS, 1) > 1 ||
                           !run_device(record, measured->device);
    return (strcmp(measured->benchmark, BENCHMARK_MEMTEST) == 0 ? 1u << GAP_MEMORY : 0) |
           (props_is(measured->params, KEY_REGIME, "sustained") ? 1u << GAP_SUSTAINED : 0) |
           (is_between_gpus ? 1u << GAP_LINKS : 0);
}

static void note_results(const intake *self, run_terms *terms) {
    json_t *skipped = json_array();
    for (size_t i = 0; i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        if (each->status != RESULT_SKIPPED) {
            terms->closed_gaps |= gaps_closed_by(self->record, each);
            terms->has_baseline |= intake_reference(each, SPEED_BASELINE) != NULL;
            continue;
        }
        char *title = likeness_group_title(each);
        list_add_once(skipped, title);
        free(title);
    }
    terms->skipped = fleet_intern_and_free(self->fleet, list_join(skipped, ", "));
    json_decref(skipped);
}

run_terms intake_terms(const intake *self) {
    const json_t *details = self->record->details;
    /* A file that records no command would seem to be an overview. */
    const char *subcommand = props_text(details, KEY_SUBCOMMAND);
    bool is_known = json_array_size(self->record->command) || (subcommand && *subcommand);
    run_terms terms = {
        .subcommand = fleet_intern(self->fleet, is_known ? subcommand : NULL),
        .level = fleet_intern(self->fleet, props_text(details, KEY_LEVEL)),
        .asked_seconds = props_real(details, KEY_ASKED_SECONDS),
        .expected_gpus = props_int(details, KEY_EXPECTED_GPUS, 0),
        .closed_gaps = 1u << GAP_DEVICES,
    };
    note_hardware(self, &terms);
    note_results(self, &terms);
    if (self->is_check || json_object_size(json_object_get(details, KEY_HEALTH)))
        terms.closed_gaps |= 1u << GAP_HEALTH;
    return terms;
}
