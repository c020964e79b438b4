/* Copies what the fleet keeps of one run: its samples, products, settings, attempts and faults. */
#include "judge/fleet/fleet.h"

#include "base/clock.h"
#include "base/text.h"
#include "judge/fleet/digests.h"
#include "judge/fleet/scan_rates.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/evidence.h"
#include "judge/node/hardware.h"
#include "judge/node/references/references.h"
#include "judge/node/speed.h"
#include "record/hosts.h"
#include "thread/lock.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS_NAMED = 4 }; /* in the name of a job */

/* This is what is computed for each result before the fleet is locked. */
typedef struct analysis {
    uint64_t test;
    char *likeness, *group; /* Both are NULL if the result has no rate. */
    char *digests;          /* This is NULL if the result has none that can be compared. */
    uint64_t recipe;
    expectation expected;
    verdict by_model;
    cause cause;
    bool may_differ;  /* as in fleet_sample */
    bool is_doubtful; /* Some rate of its device is above the peak. */
} analysis;

typedef struct intake {
    fleet *fleet;
    const run *record;
    const char *source, *host, *started;
    json_t *job_hosts; /* NULL unless the run is that of a job on several hosts */
    const char *job;   /* names that job by its hosts */
    analysis *analyses;
    /* This is the test that stands for the run's subcommand. The same value plus 1 stands for that
     * subcommand on the whole host. */
    uint64_t command;
    bool is_check;
    bool is_whole_host; /* The run was asked to measure all of the host's GPUs. */
    bool explained;     /* Some fault or overruled finding accounts for the run's verdict. */
} intake;

/* Returns the fleet's own copy of the text. */
static const char *intern(fleet *self, const char *text) {
    if (!text)
        return NULL;
    void *found = json_object_iter_at(self->texts, text);
    if (!found) {
        require_zero(json_object_set_new_nocheck(self->texts, text, json_null()),
                     "json_object_set");
        found = json_object_iter_at(self->texts, text);
    }
    return json_object_iter_key(found);
}

static const char *intern_and_free(fleet *self, char *text) {
    const char *copy = intern(self, text);
    free(text);
    return copy;
}

static const char *peer_of(const run *record, const result *measured) {
    if (likeness_route(measured) != ROUTE_PEER)
        return "";
    const char *id = props_text(measured->params, KEY_DST);
    const char *uuid = props_text(run_device(record, id), KEY_UUID);
    return uuid ? uuid : id;
}

/* Returns the hash that stands for a result's case, whatever its outcome. The regime is left out,
 * because a case that failed early has none. The threads and the shape's name do not count
 * either. Nor does the size of a scan, which asks the same of a host among any number of others,
 * or the message of its all-reduce, which grows with them. */
static uint64_t test_of(const result *measured) {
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

static analysis analyse_result(const run *record, const result *measured) {
    analysis self = {.test = test_of(measured)};
    if (!result_has_rate(measured) || !result_is_speed_test(measured))
        return self;
    self.digests = digests_list(measured);
    self.recipe = self.digests ? digests_recipe(record, measured) : 0;
    self.is_doubtful = evidence_timer_in_doubt(record, measured->device);
    self.likeness = likeness_key(record, measured);
    text_append(&self.likeness, " ", self.is_doubtful ? "in doubt" : NULL);
    self.group = xformat("%s %.0f", self.likeness,
                         props_real(likeness_device(record, measured), KEY_POWER_LIMIT_W));
    self.expected = expectation_by_model(record, measured);
    self.by_model = expectation_judge(&self.expected, measured);
    self.may_differ = algorithm_was_left_out(measured) ||
                      likeness_pair_may_be_slower(record, measured) ||
                      props_bool(measured->details, KEY_BELOW_LARGEST);
    self.cause = self.expected.is_of_all_reduce
                     ? cause_of_slow_all_reduce(record).cause
                     : cause_find(record, measured, result_speed(measured), NAN).cause;
    if (result_spans_hosts(measured))
        self.cause = CAUSE_FABRIC;
    return self;
}

static fleet_place place_of(const intake *self, const char *host, const char *id) {
    fleet *all = self->fleet;
    const json_t *entry = host == self->host ? run_device(self->record, id) : NULL;
    const char *uuid = props_text(entry, KEY_UUID), *pci = props_text(entry, KEY_PCI);
    fleet_place place = {host, intern(all, id), host, NULL, self->started, false};
    if (id)
        place.identity =
            uuid ? intern(all, uuid) : intern_and_free(all, xformat("%s %s", host, id));
    /* MIG slices share their PCI address, so they get no slot. */
    if (uuid && pci && !props_bool(entry, KEY_MIG))
        place.slot = intern_and_free(all, xformat("%s %s", host, pci));
    return place;
}

static fleet_place place_of_job(const intake *self, const char *id) {
    return (fleet_place){self->job, intern(self->fleet, id), self->job, NULL, self->started, true};
}

static void add_rated_attempt(const intake *self, const char *subject, uint64_t test, double rate) {
    fleet *all = self->fleet;
    if (!subject)
        return;
    all->attempts = xgrow(all->attempts, all->attempt_count, sizeof *all->attempts);
    all->attempts[all->attempt_count++] = (fleet_attempt){subject, self->started, test, rate};
}

static void add_attempt(const intake *self, const char *subject, uint64_t test) {
    add_rated_attempt(self, subject, test, NAN);
}

/* A job tries a test on each of its hosts, but only if it could have found one of them at fault. It
 * could not if it was cut short, or if it was a scan of two hosts that did not pass. A host without
 * a rate of its own has reached at least the worst one. `measured` is NULL for the whole command.
 */
static void add_job_attempt(const intake *self, uint64_t test, const result *measured) {
    const run *record = self->record;
    bool cannot_decide = json_object_get(record->details, KEY_LINKS) &&
                         json_array_size(self->job_hosts) < 3 && record->verdict != VERDICT_PASS;
    if (record->verdict == VERDICT_INCOMPLETE || cannot_decide)
        return;
    add_rated_attempt(self, self->job, test, measured ? measured->rate.median : NAN);
    json_t *rates = measured ? scan_rates_by_host(record, measured) : NULL;
    double worst = measured && !json_object_size(rates) ? measured->rate.worst : NAN;
    for (size_t i = 0; i < json_array_size(self->job_hosts); i++) {
        const char *host = json_string_value(json_array_get(self->job_hosts, i));
        add_rated_attempt(self, intern(self->fleet, host), test,
                          fmax(props_real(rates, host), worst));
    }
    json_decref(rates);
}

static void add_setting(const intake *self, const fleet_place *place, const char *model,
                        const char *name, const char *value) {
    fleet *all = self->fleet;
    if (!value || !model)
        return;
    all->settings = xgrow(all->settings, all->setting_count, sizeof *all->settings);
    all->settings[all->setting_count++] =
        (fleet_setting){*place, intern(all, model), intern(all, name), intern(all, value)};
}

static void add_device(const intake *self, const fleet_place *place) {
    static const char *const names[][2] = {
        {KEY_DRIVER, "driver"}, {KEY_VBIOS, "VBIOS"}, {KEY_CUDA_DRIVER, "driver's CUDA"}};
    const json_t *entry = run_device(self->record, place->id);
    const char *model = props_text(entry, KEY_NAME);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_setting(self, place, model, names[i][1], props_text(entry, names[i][0]));
    double watts = props_real(entry, KEY_POWER_LIMIT_W);
    char *limit = isnan(watts) ? NULL : xformat("%.0f W", watts);
    add_setting(self, place, model, "power limit", limit);
    free(limit);
    add_attempt(self, place->identity, FLEET_ANY_TEST);
    add_attempt(self, place->slot, FLEET_ANY_TEST);
}

static json_t *describe_group(const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    json_t *group = json_object(), *params = likeness_params(record, measured);
    props_set_text(group, KEY_MODEL, props_text(entry, KEY_NAME));
    props_set_text(group, KEY_BENCHMARK, measured->benchmark);
    props_set(group, KEY_PARAMS, params);
    props_set_text(group, KEY_ENGINE, measured->engine);
    props_set_text(group, KEY_PATH, props_text(measured->details, KEY_PATH));
    props_set_text(group, KEY_UNIT, measured->unit);
    props_set_real(group, KEY_POWER_LIMIT_W, props_real(entry, KEY_POWER_LIMIT_W));
    char *title = likeness_group_title(measured);
    props_set_text(group, KEY_CASE, title);
    free(title);
    return group;
}

static void add_sample(const intake *self, const fleet_place *place, const result *measured,
                       const analysis *analysed) {
    fleet *all = self->fleet;
    if (!json_object_get(all->groups, analysed->group))
        props_set(all->groups, analysed->group, describe_group(self->record, measured));
    all->samples = xgrow(all->samples, all->sample_count, sizeof *all->samples);
    all->samples[all->sample_count++] = (fleet_sample){
        .place = *place,
        .likeness = intern(all, analysed->likeness),
        .group = intern(all, analysed->group),
        .peer = intern(all, peer_of(self->record, measured)),
        .rate = result_speed(measured),
        .clock_mhz = cause_clock_mhz(measured),
        .expected = analysed->expected.rate,
        .basis = intern(all, analysed->expected.basis),
        .all_reduce_gbs = analysed->expected.is_of_all_reduce
                              ? expectation_measured(&analysed->expected, measured)
                              : NAN,
        .by_model = analysed->by_model,
        .may_differ = analysed->may_differ,
        .cause = analysed->cause,
    };
}

static void add_product(const intake *self, const fleet_place *place, const result *measured,
                        const analysis *analysed) {
    fleet *all = self->fleet;
    const char *model = props_text(run_device(self->record, place->id), KEY_NAME);
    if (!analysed->digests || !model)
        return;
    all->products = xgrow(all->products, all->product_count, sizeof *all->products);
    all->products[all->product_count++] = (fleet_product){
        .place = *place,
        .recipe = analysed->recipe,
        .digests = intern(all, analysed->digests),
        .model = intern(all, model),
        .title = intern_and_free(all, likeness_title(measured)),
        .file = intern(all, self->source),
    };
}

/* A fault is about every case that ran on its device, or, if none did, about the command on the
 * run's host. */
static void aim_at_device(const intake *self, const finding *found, fleet_fault *fault) {
    for (size_t i = 0; fault->place.host == self->host && i < self->record->result_count; i++)
        if (result_is_on(self->record->results[i], found->device) &&
            self->record->results[i]->status != RESULT_SKIPPED)
            fault->tests[fault->test_count++] = self->analyses[i].test;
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
            fault->tests[fault->test_count++] = self->analyses[i].test;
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

static void add_failure(intake *self, const result *measured, const analysis *analysed) {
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
    add_fault(self, &found, &analysed->test);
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

/* Returns whether the run tried to measure anything. */
static bool add_results(intake *self) {
    json_t *seen = json_object(), *warned = json_object(); /* Both are keyed by device. */
    bool measured_any = false;
    for (size_t i = 0; i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        const analysis *analysed = &self->analyses[i];
        if (each->status == RESULT_SKIPPED)
            continue;
        measured_any = true;
        fleet_place place = place_of(self, self->host, each->device ? each->device : "?");
        if (!self->job) {
            add_attempt(self, place.identity, analysed->test);
            add_attempt(self, place.slot, analysed->test);
        } else if (each->status == RESULT_OK) {
            add_job_attempt(self, analysed->test, each);
        }
        if (!props_bool(seen, place.id))
            add_device(self, &place);
        props_set_bool(seen, place.id, true);
        if (each->status != RESULT_OK)
            add_failure(self, each, analysed);
        if (analysed->is_doubtful)
            warn_once(self, warned, each,
                      "a rate is above the device's peak, so its rates are kept apart from those "
                      "of sound devices; gemmbench timer tests its timer");
        if (algorithm_was_left_out(each))
            warn_once(self, warned, each,
                      "it had to leave out an algorithm that failed to launch or was wrong, which "
                      "may lower its rate; its own file says which");
        if (!analysed->group)
            continue;
        fleet_place measured_on = self->job ? place_of_job(self, place.id) : place;
        add_sample(self, &measured_on, each, analysed);
        add_product(self, &place, each, analysed);
        /* The built-in engine's "library" is its kernel, which follows from the type. */
        if (each->engine && strcmp(each->engine, "native") != 0) {
            char *name = xformat("%s library", each->engine);
            add_setting(self, &place, props_text(likeness_device(self->record, each), KEY_NAME),
                        name, each->library);
            free(name);
        }
    }
    json_decref(warned);
    json_decref(seen);
    return measured_any;
}

/* A GPU that has vanished leaves no result and no error, only a smaller count. */
static void add_gpu_count(const intake *self) {
    const json_t *devices = self->record->devices, *first = NULL;
    size_t gpus = 0;
    for (size_t i = 0; i < json_array_size(devices); i++)
        if (props_is(json_array_get(devices, i), KEY_KIND, "gpu") && gpus++ == 0)
            first = json_array_get(devices, i);
    if (!props_text(first, KEY_NAME))
        return;
    fleet_place place = place_of(self, self->host, NULL);
    char *hosts = xformat("hosts with %s", props_text(first, KEY_NAME));
    char *count = xformat("%zu", gpus);
    add_setting(self, &place, hosts, "GPU count", count);
    free(count);
    free(hosts);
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
        if (self->analyses[i].by_model == VERDICT_FAIL &&
            result_is_on(self->record->results[i], found->device))
            return false;
    return true;
}

static void add_findings(intake *self) {
    for (size_t i = 0; i < self->record->finding_count; i++) {
        const finding *found = self->record->findings[i];
        if (is_overruled(self, found))
            self->explained = self->explained || found->verdict >= self->record->verdict;
        else if (is_carried_over(found))
            add_fault(self, found, NULL);
    }
}

/* The name is unique to the job's hosts, even where it cannot list them all. */
static void name_job(intake *self) {
    uint64_t hash = 0;
    for (size_t i = 0; i < json_array_size(self->job_hosts); i++)
        hash = fleet_hash(hash, json_string_value(json_array_get(self->job_hosts, i)));
    char *hosts = hosts_phrase(self->job_hosts, MOST_HOSTS_NAMED);
    self->job = intern_and_free(self->fleet, json_array_size(self->job_hosts) > MOST_HOSTS_NAMED
                                                 ? xformat("job %08x on %s", (unsigned)hash, hosts)
                                                 : xformat("the job on %s", hosts));
    free(hosts);
}

static void add_command_attempt(const intake *self, uint64_t test) {
    if (self->job)
        add_job_attempt(self, test, NULL);
    else
        add_attempt(self, self->host, test);
}

static void add_run(intake *self) {
    const run *record = self->record;
    const char *host = run_host(record);
    self->host = intern(self->fleet, host ? host : self->source);
    double started = clock_parse(record->started); /* A run of unknown age replaces no other. */
    self->started = intern(self->fleet, isnan(started) ? "" : clock_utc_of(started).text);
    if (self->job_hosts)
        name_job(self);
    bool answered = add_results(self) || record->verdict > VERDICT_WARN;
    add_findings(self);
    if (record->verdict > VERDICT_WARN && !self->explained) {
        char *kind = record->verdict == VERDICT_WRONG  ? "wrong"
                     : record->verdict == VERDICT_FAIL ? "health"
                                                       : "missing";
        char *message = xformat("its run's verdict is %s", verdict_name(record->verdict));
        add_fault(self, &(finding){.verdict = record->verdict, .kind = kind, .message = message},
                  NULL);
        free(message);
    }
    if (answered && self->is_check && self->is_whole_host)
        add_gpu_count(self);
    if (answered) {
        add_command_attempt(self, self->command);
        /* A run on part of a host does not clear a fault of the whole host. */
        if (self->is_whole_host)
            add_command_attempt(self, self->command + 1);
        props_set_bool(self->fleet->hosts, self->host, true);
        for (size_t i = 0; i < json_array_size(self->job_hosts); i++)
            props_set_bool(self->fleet->hosts,
                           json_string_value(json_array_get(self->job_hosts, i)), true);
        self->fleet->run_count++;
    }
}

void fleet_add(fleet *self, const run *record, const char *source) {
    if (props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_COMPARE))
        return; /* This is an earlier comparison that was saved among the inputs. */
    char *valid_source = text_valid(source);
    intake state = {
        .fleet = self,
        .record = record,
        .source = valid_source,
        .job_hosts = run_spans_hosts(record) ? run_job_hosts(record) : NULL,
        .analyses = xcalloc(record->result_count, sizeof *state.analyses),
        .command = fleet_hash(0, props_text(record->details, KEY_SUBCOMMAND)),
        .is_check = props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK),
        .is_whole_host = props_bool(record->details, KEY_WHOLE_HOST),
    };
    for (size_t i = 0; i < record->result_count; i++)
        state.analyses[i] = analyse_result(record, record->results[i]);
    lock_take(&self->lock);
    add_run(&state);
    lock_drop(&self->lock);
    for (size_t i = 0; i < record->result_count; i++) {
        free(state.analyses[i].likeness);
        free(state.analyses[i].group);
        free(state.analyses[i].digests);
    }
    free(state.analyses);
    json_decref(state.job_hosts);
    free(valid_source);
}
