#include "judge/fleet/intake.h"
#include "judge/fleet/scan_rates.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/hardware.h"
#include "judge/node/speed.h"
#include "record/hosts.h"

#include <string.h>

/* Returns the hash that stands for a result's case, whatever its outcome. The regime is left out,
 * because a case that failed early has none. The threads and the shape's name do not count
 * either. Nor does the size of a scan, which asks the same of a host among any number of others,
 * or the message of its all-reduce, which grows with them. */
uint64_t test_of(const result *measured) {
    uint64_t test = fleet_hash(likeness_route(measured), measured->benchmark);
    const char *key;
    json_t *value;
    json_object_foreach (measured->params, key, value) {
        const char *text = json_string_value(value);
        bool is_incidental = strcmp(key, KEY_REGIME) == 0 || strcmp(key, KEY_THREADS) == 0 ||
                             strcmp(key, KEY_NAME) == 0;
        is_incidental |=
            strcmp(measured->benchmark, BENCHMARK_SCAN) == 0 &&
            (strcmp(key, KEY_HOSTS) == 0 || strcmp(key, KEY_RANKS) == 0 ||
             (strcmp(key, KEY_SIZE_BYTES) == 0 && !json_object_get(measured->params, KEY_RAIL)));
        if (!is_incidental && !result_is_on(measured, text))
            test += fleet_hash(
                fleet_hash((uint64_t)json_integer_value(value) + json_is_true(value), key), text);
    }
    return test;
}

/* A fault is about every case that ran on its device, or, if none did, about the command on the
 * run's host. */
static void aim_at_device(const intake *self, const finding *found, fleet_fault *fault) {
    for (size_t i = 0; fault->place.host == self->host && i < self->record->result_count; i++)
        if (result_is_on(self->record->results[i], found->device) &&
            self->record->results[i]->status != RESULT_SKIPPED)
            fault->tests[fault->test_count++] = test_of(self->record->results[i]);
    if (fault->test_count == 0) {
        fault->place.identity = self->host;
        fault->place.slot = NULL;
    }
}

/* A job's fault is about all its cases, on the host that it blames or else on the job's hosts
 * together. */
static void aim_at_job(const intake *self, const finding *found, fleet_fault *fault) {
    if (finding_blamed_host(self->record, found)) {
        fault->place.identity = fault->place.host;
        fault->place.slot = NULL;
    } else {
        fault->place = place_of_job(self, NULL);
    }
    for (size_t i = 0; i < self->record->result_count; i++)
        if (self->record->results[i]->status != RESULT_SKIPPED) {
            fault->least_rates[fault->test_count] =
                scan_rate_to_clear(self->record, self->record->results[i], found);
            fault->tests[fault->test_count++] = test_of(self->record->results[i]);
        }
}

/* With `test`, the fault of a lone host is about that case alone. */
static void add_fault(intake *self, const finding *found, const uint64_t *test) {
    fleet *all = self->fleet;
    const char *host = found->host ? intern(all, found->host) : self->host;
    fleet_fault fault = {
        .place = place_of(self, host, found->device),
        .tests = xcalloc(self->record->result_count + 1, sizeof *fault.tests),
        .least_rates = xcalloc(self->record->result_count + 1, sizeof *fault.least_rates),
        .finding = {.verdict = found->verdict,
                    .kind = (char *)intern(all, found->kind),
                    .host = (char *)host,
                    .device = (char *)intern(all, found->device),
                    .message = (char *)intern(all, found->message),
                    .details = found->details ? json_deep_copy(found->details) : json_object()},
    };
    props_set_text(fault.finding.details, KEY_FILE, self->source);
    if (self->job)
        aim_at_job(self, found, &fault);
    else if (!test)
        aim_at_device(self, found, &fault);
    if (fault.test_count == 0)
        fault.tests[fault.test_count++] = test ? *test : self->command + self->is_whole_host;
    all->faults = xgrow(all->faults, all->fault_count, sizeof *all->faults);
    all->faults[all->fault_count++] = fault;
    self->explained = self->explained || found->verdict >= self->record->verdict;
}

static bool has_wrong_finding(const run *record, const result *measured) {
    for (size_t i = 0; i < record->finding_count; i++)
        if (record->findings[i]->verdict == VERDICT_WRONG &&
            result_is_on(measured, record->findings[i]->device))
            return true;
    return false;
}

static void add_failure(intake *self, const result *measured) {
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
    add_fault(self, &found, &(uint64_t){test_of(measured)});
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

void intake_add_result_faults(intake *self, json_t *warned, const result *measured,
                              const analysis *analysed) {
    if (measured->status != RESULT_OK)
        add_failure(self, measured);
    if (analysed->is_doubtful)
        warn_once(self, warned, measured,
                  "a rate is above the device's peak, so its rates are kept apart from those "
                  "of sound devices; gemmbench timer tests its timer");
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
