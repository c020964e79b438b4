#include "judge/fleet/intake.h"
#include "judge/fleet/scan_rates.h"
#include "judge/likeness.h"

#include <math.h>

/* These are the faults of the run that is being taken in. */
typedef struct own_faults {
    json_t *failed; /* Its keys are the subjects with a fault that is worse than a warning. */
    bool
        spoils_all; /* The host itself has such a fault, so the run may not have judged the rest. */
} own_faults;

static void add_attempt(const intake *self, const char *subject, bool is_by_name, fleet_task task) {
    fleet *all = self->fleet;
    all->attempts = xgrow(all->attempts, all->attempt_count, sizeof *all->attempts);
    all->attempts[all->attempt_count++] = (fleet_attempt){subject, task, self->run, is_by_name};
}

/* A job passes a task on each of its hosts. A host without a rate of its own has reached at least
 * the worst one. `measured` is NULL for the whole command. */
static void add_job_attempts(const intake *self, const own_faults *faults, fleet_task task,
                             const result *measured) {
    if (!props_bool(faults->failed, self->job))
        add_attempt(self, self->job, false, task);
    json_t *rates = measured ? scan_rates_by_host(self->record, measured) : NULL;
    double worst = measured && !json_object_size(rates) ? measured->rate.worst : NAN;
    for (size_t i = 0; i < json_array_size(self->job_hosts); i++) {
        const char *host = json_string_value(json_array_get(self->job_hosts, i));
        task.effort.of[EFFORT_RATE] = (float)fmax(0, fmax(props_real(rates, host), worst));
        if (!props_bool(faults->failed, host))
            add_attempt(self, fleet_intern(self->fleet, host), true, task);
    }
    json_decref(rates);
}

static void add_device_attempt(const intake *self, const fleet_place *place, fleet_task task) {
    add_attempt(self, place->identity, !props_text(run_device(self->record, place->id), KEY_UUID),
                task);
    if (place->slot)
        add_attempt(self, place->slot, true, task);
}

static void add_case_attempts(const intake *self, const own_faults *faults, size_t index) {
    const result *measured = self->record->results[index];
    fleet_task task = self->tasks[index];
    task.effort = effort_given(self->record, measured);
    if (self->job) {
        add_job_attempts(self, faults, task, measured);
        return;
    }
    fleet_place place = place_of_result(self, measured);
    if (props_bool(faults->failed, place.identity))
        return;
    add_device_attempt(self, &place, task);
    if (likeness_route(measured) == ROUTE_PEER) {
        task.test = effort_test_with_any_peer(measured);
        add_device_attempt(self, &place, task);
    }
}

/* A job could not have found one of its hosts at fault if it was cut short, or if it was a scan of
 * two hosts that did not pass. */
static bool job_could_decide(const intake *self) {
    bool is_scan_of_two =
        json_object_get(self->record->details, KEY_LINKS) && json_array_size(self->job_hosts) < 3;
    return self->record->verdict != VERDICT_INCOMPLETE &&
           (!is_scan_of_two || self->record->verdict == VERDICT_PASS);
}

static void add_all_attempts(const intake *self, const own_faults *faults) {
    for (size_t i = 0; i < self->record->result_count; i++)
        if (self->record->results[i]->status == RESULT_OK)
            add_case_attempts(self, faults, i);
    /* A run on part of a host does not clear a fault of the whole host. */
    for (uint64_t whole = 0; whole <= self->is_whole_host; whole++) {
        fleet_task task = {self->command + whole, NULL, effort_given_by_run(self->record)};
        if (self->job)
            add_job_attempts(self, faults, task, NULL);
        else
            add_attempt(self, self->host, true, task);
    }
}

void intake_add_attempts(const intake *self, size_t first_fault) {
    const fleet *all = self->fleet;
    own_faults faults = {json_object(), false};
    for (size_t i = first_fault; i < all->fault_count; i++) {
        const fleet_fault *each = &all->faults[i];
        if (each->finding.verdict <= VERDICT_WARN)
            continue;
        props_set_bool(faults.failed, each->place.identity, true);
        faults.spoils_all |= !each->place.id;
    }
    /* A run without a credible date is later than no other. */
    if (*self->started && (self->job ? job_could_decide(self) : !faults.spoils_all))
        add_all_attempts(self, &faults);
    json_decref(faults.failed);
}
