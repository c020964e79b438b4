/* Takes from one run what its fleet keeps. */
#include "judge/fleet/fleet.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/evidence.h"
#include "judge/node/expectation.h"
#include "judge/node/hardware.h"
#include "judge/node/speed.h"
#include "thread/lock.h"

#include <stdlib.h>
#include <string.h>

/* What is worked out for a result before the fleet is locked. */
typedef struct reading {
    uint64_t topic;
    char *likeness, *group; /* NULL without a rate */
    expectation expected;
    verdict by_model;
    cause cause;
    bool may_differ;  /* as in fleet_sample */
    bool is_doubtful; /* a rate of its device is above the peak */
} reading;

typedef struct intake {
    fleet *fleet;
    const run *record;
    const char *source, *host, *started;
    reading *readings;
    uint64_t command;
    bool is_check;
    bool whole;     /* it was to measure the host's GPUs, all of them */
    bool explained; /* some fault accounts for a verdict worse than warn */
} intake;

static const char *kept(fleet *self, const char *text) {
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

static const char *kept_and_freed(fleet *self, char *text) {
    const char *copy = kept(self, text);
    free(text);
    return copy;
}

static uint64_t hash_of(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return random_mix64(hash + 1);
}

static const char *peer_of(const run *record, const result *measured) {
    if (likeness_route(measured) != ROUTE_PEER)
        return "";
    const char *id = props_text(measured->params, KEY_DST);
    const char *uuid = props_text(run_device(record, id), KEY_UUID);
    return uuid ? uuid : id;
}

/* The case, whatever became of it: one that failed early has no regime or engine yet. */
static uint64_t topic_of(const result *measured) {
    uint64_t topic = hash_of(likeness_route(measured), measured->benchmark);
    const char *key;
    json_t *value;
    json_object_foreach (measured->params, key, value) {
        const char *text = json_string_value(value);
        bool is_incidental = strcmp(key, KEY_REGIME) == 0 || strcmp(key, KEY_THREADS) == 0 ||
                             strcmp(key, KEY_NAME) == 0;
        if (!is_incidental && !result_is_on(measured, text))
            topic += hash_of(
                hash_of((uint64_t)json_integer_value(value) + json_is_true(value), key), text);
    }
    return topic;
}

static reading read_result(const run *record, const result *measured) {
    reading self = {.topic = topic_of(measured)};
    if (measured->status != RESULT_OK || !(measured->rate.median > 0))
        return self;
    self.is_doubtful = evidence_timer_in_doubt(record, measured->device);
    self.likeness = likeness_key(record, measured);
    text_append(&self.likeness, " ", self.is_doubtful ? "in doubt" : NULL);
    self.group = xformat("%s %.0f", self.likeness,
                         props_real(likeness_device(record, measured), KEY_POWER_LIMIT_W));
    self.expected = expectation_of(record, measured);
    self.by_model = expectation_judge(&self.expected, measured);
    self.may_differ =
        algorithm_was_left_out(measured) || likeness_pair_may_be_slower(record, measured);
    self.cause = self.expected.is_of_all_reduce
                     ? cause_of_slow_all_reduce(record).cause
                     : cause_find(record, measured, measured->rate.median, NAN).cause;
    return self;
}

static fleet_place place_of(const intake *self, const char *host, const char *id) {
    fleet *all = self->fleet;
    const json_t *entry = host == self->host ? run_device(self->record, id) : NULL;
    const char *uuid = props_text(entry, KEY_UUID), *pci = props_text(entry, KEY_PCI);
    fleet_place place = {host, kept(all, id), host, NULL, self->started};
    if (id)
        place.identity = uuid ? kept(all, uuid) : kept_and_freed(all, xformat("%s %s", host, id));
    if (uuid && pci && !props_bool(entry, KEY_MIG)) /* slices share their address */
        place.slot = kept_and_freed(all, xformat("%s %s", host, pci));
    return place;
}

static void add_attempt(const intake *self, const char *subject, uint64_t topic) {
    fleet *all = self->fleet;
    if (!subject)
        return;
    all->attempts = xgrow(all->attempts, all->attempt_count, sizeof *all->attempts);
    all->attempts[all->attempt_count++] = (fleet_attempt){subject, self->started, topic};
}

static void add_trait(const intake *self, const fleet_place *place, const char *model,
                      const char *name, const char *value) {
    fleet *all = self->fleet;
    if (!value || !model)
        return;
    all->traits = xgrow(all->traits, all->trait_count, sizeof *all->traits);
    all->traits[all->trait_count++] =
        (fleet_trait){*place, kept(all, model), kept(all, name), kept(all, value)};
}

static void add_device(const intake *self, const fleet_place *place) {
    static const char *const names[][2] = {
        {KEY_DRIVER, "driver"}, {KEY_VBIOS, "VBIOS"}, {KEY_CUDA_DRIVER, "driver's CUDA"}};
    const json_t *entry = run_device(self->record, place->id);
    const char *model = props_text(entry, KEY_NAME);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_trait(self, place, model, names[i][1], props_text(entry, names[i][0]));
    double watts = props_real(entry, KEY_POWER_LIMIT_W);
    char *limit = isnan(watts) ? NULL : xformat("%.0f W", watts);
    add_trait(self, place, model, "power limit", limit);
    free(limit);
    add_attempt(self, place->identity, FLEET_ANY_TOPIC);
    add_attempt(self, place->slot, FLEET_ANY_TOPIC);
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
    char *title =
        likeness_route(measured) == ROUTE_PEER ? xstrdup("peer copy") : likeness_title(measured);
    props_set_text(group, KEY_CASE, title);
    free(title);
    return group;
}

static void add_sample(const intake *self, const fleet_place *place, const result *measured,
                       const reading *read) {
    fleet *all = self->fleet;
    if (!json_object_get(all->groups, read->group))
        props_set(all->groups, read->group, describe_group(self->record, measured));
    all->samples = xgrow(all->samples, all->sample_count, sizeof *all->samples);
    all->samples[all->sample_count++] = (fleet_sample){
        .place = *place,
        .likeness = kept(all, read->likeness),
        .group = kept(all, read->group),
        .peer = kept(all, peer_of(self->record, measured)),
        .rate = measured->rate.median,
        .clock_mhz = cause_clock_mhz(measured),
        .expected = read->expected.rate,
        .basis = kept(all, read->expected.basis),
        .all_reduce_gbs =
            read->expected.is_of_all_reduce ? expectation_measured(&read->expected, measured) : NAN,
        .by_model = read->by_model,
        .may_differ = read->may_differ,
        .cause = read->cause,
    };
}

/* With `topic`, the fault is about that case alone; otherwise about all that ran on its device, or,
 * where nothing did, about the command on the run's host. */
static void add_fault(intake *self, const finding *found, const uint64_t *topic) {
    fleet *all = self->fleet;
    const char *host = found->host ? kept(all, found->host) : self->host;
    fleet_fault fault = {
        .place = place_of(self, host, found->device),
        .topics = xcalloc(self->record->result_count + 1, sizeof *fault.topics),
        .finding = {found->verdict, (char *)kept(all, found->kind), (char *)host,
                    (char *)kept(all, found->device), (char *)kept(all, found->message),
                    found->details ? json_deep_copy(found->details) : json_object()},
    };
    props_set_text(fault.finding.details, KEY_FILE, self->source);
    for (size_t i = 0; !topic && host == self->host && i < self->record->result_count; i++)
        if (result_is_on(self->record->results[i], found->device) &&
            self->record->results[i]->status != RESULT_SKIPPED)
            fault.topics[fault.topic_count++] = self->readings[i].topic;
    if (!topic && fault.topic_count == 0) {
        fault.place.identity = self->host;
        fault.place.slot = NULL;
    }
    if (fault.topic_count == 0)
        fault.topics[fault.topic_count++] = topic ? *topic : self->command + self->whole;
    all->faults = xgrow(all->faults, all->fault_count, sizeof *all->faults);
    all->faults[all->fault_count++] = fault;
    self->explained = self->explained || found->verdict >= self->record->verdict;
}

static bool has_finding(const run *record, const result *measured, verdict outcome) {
    for (size_t i = 0; outcome == VERDICT_WRONG && i < record->finding_count; i++)
        if (record->findings[i]->verdict == outcome &&
            result_is_on(measured, record->findings[i]->device))
            return true;
    return false;
}

static void add_failure(intake *self, const result *measured, const reading *read) {
    bool wrong = measured->status == RESULT_WRONG;
    finding found = {wrong ? VERDICT_WRONG : VERDICT_INCOMPLETE,
                     wrong ? "wrong" : "missing",
                     NULL,
                     measured->device,
                     NULL,
                     NULL};
    /* A sharded product's own finding names the rank at fault, which this host need not hold. */
    if (has_finding(self->record, measured, found.verdict) ||
        json_object_get(measured->details, KEY_CULPRIT))
        return;
    found.message = xformat("%s: %s", measured->benchmark,
                            measured->reason ? measured->reason : "no reason given");
    add_fault(self, &found, &read->topic);
    free(found.message);
}

/* `given` holds the warnings so far, so that a device gets each of them once. */
static void warn_once(intake *self, json_t *given, const result *measured, const char *message) {
    char *key = xformat("%s %s", measured->device ? measured->device : "?", message);
    if (!props_bool(given, key))
        add_fault(self,
                  &(finding){VERDICT_WARN, "health", NULL, measured->device, (char *)message, NULL},
                  NULL);
    props_set_bool(given, key, true);
    free(key);
}

static bool add_results(intake *self) {
    json_t *seen = json_object(), *warned = json_object(); /* by device */
    bool measured_any = false;
    for (size_t i = 0; i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        const reading *read = &self->readings[i];
        if (each->status == RESULT_SKIPPED)
            continue;
        measured_any = true;
        fleet_place place = place_of(self, self->host, each->device ? each->device : "?");
        add_attempt(self, place.identity, read->topic);
        add_attempt(self, place.slot, read->topic);
        if (!props_bool(seen, place.id))
            add_device(self, &place);
        props_set_bool(seen, place.id, true);
        if (each->status != RESULT_OK)
            add_failure(self, each, read);
        if (read->is_doubtful)
            warn_once(self, warned, each,
                      "a rate is above the device's peak, so its rates are kept apart from those "
                      "of sound devices; gemmbench timer tests its timer");
        if (algorithm_was_left_out(each))
            warn_once(self, warned, each,
                      "it had to leave out an algorithm that failed to launch or was wrong, which "
                      "may lower its rate; its own file says which");
        if (!read->group)
            continue;
        add_sample(self, &place, each, read);
        /* The built-in engine's "library" is its kernel, which follows from the type. */
        if (each->engine && strcmp(each->engine, "native") != 0) {
            char *name = xformat("%s library", each->engine);
            add_trait(self, &place, props_text(likeness_device(self->record, each), KEY_NAME), name,
                      each->library);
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
    add_trait(self, &place, hosts, "GPU count", count);
    free(count);
    free(hosts);
}

/* A fleet judges the rates afresh, but it cannot see these warnings in them. */
static bool is_carried_over(const finding *found) {
    return found->verdict > VERDICT_WARN || strcmp(found->kind, "health") == 0 ||
           props_is(found->details, "cause", HARDWARE_UNREAD) ||
           props_is(found->details, "cause", "ecc_off") ||
           props_is(found->details, "against", SPEED_FIRST_ATTEMPT);
}

/* An earlier release may have failed a rate against a figure that has since been corrected. */
static bool is_overruled(const intake *self, const finding *found) {
    if (!props_is(found->details, "against", "model"))
        return false;
    for (size_t i = 0; i < self->record->result_count; i++)
        if (self->readings[i].by_model == VERDICT_FAIL &&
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

static void add_run(intake *self) {
    const run *record = self->record;
    const char *host = run_host(record);
    self->host = kept(self->fleet, host ? host : self->source);
    double started = clock_parse(record->started); /* a run of unknown age replaces no other */
    self->started = kept(self->fleet, isnan(started) ? "" : clock_utc_of(started).text);
    bool answered = add_results(self) || record->verdict > VERDICT_WARN;
    add_findings(self);
    if (record->verdict > VERDICT_WARN && !self->explained) {
        char *kind = record->verdict == VERDICT_WRONG  ? "wrong"
                     : record->verdict == VERDICT_FAIL ? "health"
                                                       : "missing";
        char *message = xformat("its run's verdict is %s", verdict_name(record->verdict));
        add_fault(self, &(finding){record->verdict, kind, NULL, NULL, message, NULL}, NULL);
        free(message);
    }
    if (answered && self->is_check && self->whole)
        add_gpu_count(self);
    if (answered) {
        add_attempt(self, self->host, self->command);
        if (self->whole) /* a run on part of a host clears no fault of the whole */
            add_attempt(self, self->host, self->command + 1);
        props_set_bool(self->fleet->hosts, self->host, true);
        self->fleet->run_count++;
    }
}

void fleet_add(fleet *self, const run *record, const char *source) {
    if (props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_COMPARE))
        return; /* an earlier comparison, saved among its inputs */
    char *valid_source = text_valid(source);
    intake taking = {
        .fleet = self,
        .record = record,
        .source = valid_source,
        .readings = xcalloc(record->result_count, sizeof *taking.readings),
        .command = hash_of(0, props_text(record->details, KEY_SUBCOMMAND)),
        .is_check = props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK),
        .whole = props_bool(record->details, KEY_WHOLE_HOST),
    };
    for (size_t i = 0; i < record->result_count; i++)
        taking.readings[i] = read_result(record, record->results[i]);
    lock_take(&self->lock);
    add_run(&taking);
    lock_drop(&self->lock);
    for (size_t i = 0; i < record->result_count; i++) {
        free(taking.readings[i].likeness);
        free(taking.readings[i].group);
    }
    free(taking.readings);
    free(valid_source);
}
