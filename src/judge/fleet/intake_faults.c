#include "judge/fleet/intake.h"
#include "judge/fleet/scan_rates.h"
#include "judge/node/algorithm.h"
#include "judge/node/hardware.h"
#include "judge/node/speed.h"
#include "record/hosts.h"

#include <string.h>

static void demand_command(const intake *self, fleet_fault *fault) {
    fleet_task task = {self->command + self->is_whole_host, NULL,
                       effort_asked_by_run(self->record)};
    if (self->job)
        task.effort.of[EFFORT_GPUS] = 0; /* The run lists only those of rank 0's host. */
    const char *subject = self->job ? fault->place.identity : self->host;
    fleet_add_demand(fault, (fleet_demand){subject, NULL, task});
}

/* A device must pass every case that ran on it, at the rates that it missed, and with as much of
 * its health read. */
static void demand_of_device(const intake *self, const finding *found, fleet_fault *fault) {
    float health = props_is(found->details, KEY_CAUSE, HARDWARE_UNREAD)
                       ? EFFORT_ALL_HEALTH
                       : effort_health_read(self->record, found->device);
    for (size_t i = 0; i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        if (!result_is_on(each, found->device) || each->status == RESULT_SKIPPED)
            continue;
        fleet_demand demand = {fault->place.identity, fault->place.slot, self->tasks[i]};
        demand.task.effort.of[EFFORT_HEALTH] = health;
        demand.task.effort.of[EFFORT_RATE] =
            found->verdict > VERDICT_WARN ? effort_missed_rate(each) : 0;
        /* A card that moves has other neighbours, so only a copy that failed demands its peer. */
        if (each->status == RESULT_OK && strcmp(found->kind, "slow") != 0)
            demand.task.test = effort_test_with_any_peer(each);
        fleet_add_demand(fault, demand);
    }
}

/* A host must pass the command, and every case of it, with whichever cards are in its slots. */
static void demand_of_host(const intake *self, fleet_fault *fault) {
    demand_command(self, fault);
    for (size_t i = 0; i < self->record->result_count; i++) {
        if (self->record->results[i]->status == RESULT_SKIPPED)
            continue;
        fleet_place place = place_of_result(self, self->record->results[i]);
        fleet_add_demand(
            fault, (fleet_demand){place.slot ? NULL : place.identity, place.slot, self->tasks[i]});
    }
}

/* Only --expect-gpus fails a whole host for what is missing. Any run of the command that finds
 * enough GPUs meets that demand. */
static bool is_about_gpu_count(const finding *found) {
    return !found->device && found->verdict == VERDICT_FAIL && strcmp(found->kind, "missing") == 0;
}

static void demand_gpus(const intake *self, fleet_fault *fault) {
    double expected = props_real(self->record->details, KEY_EXPECTED_GPUS);
    fleet_task task = {.test = self->command};
    task.effort.of[EFFORT_GPUS] =
        (float)fmax(expected, (double)effort_count_gpus(self->record) + 1);
    fleet_add_demand(fault, (fleet_demand){self->host, NULL, task});
}

/* A job's fault is about all its cases, on the host that it blames or else on the job's hosts
 * together. */
static void demand_of_job(const intake *self, const finding *found, fleet_fault *fault) {
    if (finding_blamed_host(self->record, found)) {
        fault->place.identity = fault->place.host;
        fault->place.slot = NULL;
    } else {
        fault->place = place_of_job(self, NULL);
        if (found->verdict > VERDICT_WARN && !props_text(found->details, KEY_PEER))
            props_set(fault->finding.details, KEY_JOB_HOSTS, json_deep_copy(self->job_hosts));
    }
    for (size_t i = 0; i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        if (each->status == RESULT_SKIPPED)
            continue;
        fleet_demand demand = {fault->place.identity, NULL, self->tasks[i]};
        double missed =
            fault->place.is_job && found->verdict > VERDICT_WARN ? effort_missed_rate(each) : 0;
        demand.task.effort.of[EFFORT_RATE] =
            (float)fmax(missed, scan_rate_to_clear(self->record, each, found));
        fleet_add_demand(fault, demand);
    }
    if (fault->demand_count == 0)
        demand_command(self, fault);
}

/* With `task`, the fault of a lone host is about that case alone. */
static fleet_fault *add_fault(intake *self, const finding *found, const fleet_task *task) {
    const char *host = found->host ? fleet_intern(self->fleet, found->host) : self->host;
    fleet_fault *fault = fleet_add_fault(self->fleet, place_of(self, host, found->device), found);
    if (self->job)
        demand_of_job(self, found, fault);
    else if (task)
        fleet_add_demand(fault, (fleet_demand){fault->place.identity, fault->place.slot, *task});
    else if (is_about_gpu_count(found))
        demand_gpus(self, fault);
    else if (host == self->host)
        demand_of_device(self, found, fault);
    if (fault->demand_count == 0) {
        fault->place.identity = self->host;
        fault->place.slot = NULL;
        demand_of_host(self, fault);
    }
    self->explained = self->explained || found->verdict >= self->record->verdict;
    return fault;
}

static bool has_wrong_finding(const run *record, const result *measured) {
    for (size_t i = 0; i < record->finding_count; i++)
        if (record->findings[i]->verdict == VERDICT_WRONG &&
            result_is_on(measured, record->findings[i]->device))
            return true;
    return false;
}

/* The draft of a killed run does not list the cases that it never reached, so its level and its
 * duration stand for them. */
static bool was_killed_early(const intake *self) {
    effort asked = effort_asked_by_run(self->record);
    return !self->record->finished && (asked.of[EFFORT_LEVEL] > 0 || asked.of[EFFORT_SECONDS] > 0);
}

static void add_failure(intake *self, const result *measured, fleet_task task) {
    bool wrong = measured->status == RESULT_WRONG;
    finding found = {.verdict = wrong ? VERDICT_WRONG : VERDICT_INCOMPLETE,
                     .kind = wrong ? "wrong" : "missing",
                     .device = measured->device};
    /* A sharded product's own finding names the rank at fault, which may be on another host. */
    if ((wrong && has_wrong_finding(self->record, measured)) ||
        json_object_get(measured->details, KEY_CULPRIT))
        return;
    found.message = xformat("%s: %s", measured->benchmark,
                            measured->reason ? measured->reason : "no reason given");
    fleet_fault *fault = add_fault(self, &found, &task);
    if (!wrong && was_killed_early(self))
        demand_command(self, fault);
    free(found.message);
}

/* `given` holds the warnings so far, so that a device gets each of them once. */
static void warn_once(intake *self, json_t *given, const result *measured, const char *message) {
    char *key = xformat("%s %s", measured->device ? measured->device : "?", message);
    if (!props_bool(given, key))
        add_fault(self,
                  &(finding){.verdict = VERDICT_WARN,
                             .kind = "health",
                             .device = measured->device,
                             .message = (char *)message},
                  NULL);
    props_set_bool(given, key, true);
    free(key);
}

void intake_add_result_faults(intake *self, json_t *warned, size_t index) {
    const result *measured = self->record->results[index];
    if (measured->status != RESULT_OK)
        add_failure(self, measured, self->tasks[index]);
    if (self->analyses[index].facts.is_doubtful)
        warn_once(self, warned, measured,
                  "a rate is above the device's peak, so its rates do not count towards "
                  "what is normal; gemmbench timer tests its timer");
    if (algorithm_was_left_out(measured))
        warn_once(self, warned, measured,
                  "it had to leave out an algorithm that failed to launch or was wrong, which "
                  "may lower its rate; its own file says which");
}

/* The comparison judges rates afresh, so most warnings of a run are dropped. These are kept,
 * because the rates do not show them. */
static bool is_carried_over(const finding *found) {
    return found->verdict > VERDICT_WARN || strcmp(found->kind, "health") == 0 ||
           props_is(found->details, KEY_CAUSE, HARDWARE_UNREAD) ||
           props_is(found->details, KEY_CAUSE, HARDWARE_ECC_OFF) ||
           props_is(found->details, KEY_AGAINST, SPEED_FIRST_ATTEMPT) ||
           props_is(found->details, KEY_AGAINST, SPEED_OWN_PAST);
}

/* An earlier release may have failed a rate against a figure that has since been corrected. */
static bool is_overruled(const intake *self, const finding *found) {
    if (!props_is(found->details, KEY_AGAINST, SPEED_MODEL))
        return false;
    for (size_t i = 0; i < self->record->result_count; i++)
        if (self->analyses[i].facts.by_model == VERDICT_FAIL &&
            result_is_on(self->record->results[i], found->device))
            return false;
    return true;
}

void intake_add_findings(intake *self) {
    const run *record = self->record;
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        if (is_overruled(self, found))
            self->explained = self->explained || found->verdict >= record->verdict;
        else if (is_carried_over(found))
            add_fault(self, found, NULL);
    }
    if (record->verdict > VERDICT_WARN && !self->explained) {
        char *kind = record->verdict == VERDICT_WRONG  ? "wrong"
                     : record->verdict == VERDICT_FAIL ? "health"
                                                       : "missing";
        char *message = xformat("its run's verdict is %s", verdict_name(record->verdict));
        add_fault(self, &(finding){.verdict = record->verdict, .kind = kind, .message = message},
                  NULL);
        free(message);
    }
}
