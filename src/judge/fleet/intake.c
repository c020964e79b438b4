/* Copies what the fleet keeps of one run: its samples, products, settings and attempts. */
#include "judge/fleet/intake.h"

#include "base/clock.h"
#include "judge/fleet/scan_rates.h"
#include "judge/likeness.h"
#include "record/hosts.h"
#include "thread/lock.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS_NAMED = 4 }; /* in the name of a job */

static const char *peer_of(const run *record, const result *measured) {
    if (likeness_route(measured) != ROUTE_PEER)
        return "";
    const char *id = props_text(measured->params, KEY_DST);
    const char *uuid = props_text(run_device(record, id), KEY_UUID);
    return uuid ? uuid : id;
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

/* Returns the new setting, or NULL if the model or the value is unknown. */
static fleet_setting *add_setting(const intake *self, const fleet_place *place, const char *model,
                                  const char *name, const char *value) {
    fleet *all = self->fleet;
    if (!value || !model)
        return NULL;
    all->settings = xgrow(all->settings, all->setting_count, sizeof *all->settings);
    all->settings[all->setting_count++] =
        (fleet_setting){*place, intern(all, model), intern(all, name), intern(all, value), false};
    return &all->settings[all->setting_count - 1];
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

/* The built-in engine's "library" is its kernel, which follows from the type. So does a part of
 * oneDNN's, which therefore gives its version apart. */
static void add_library(const intake *self, const fleet_place *place, const result *measured) {
    if (!measured->engine || strcmp(measured->engine, "native") == 0)
        return;
    const char *version = props_text(measured->details, KEY_LIBRARY_VERSION);
    char *name = xformat("%s library", measured->engine);
    fleet_setting *added =
        add_setting(self, place, props_text(likeness_device(self->record, measured), KEY_NAME),
                    name, version ? version : measured->library);
    free(name);
    if (added)
        added->is_wrong_kernel = props_bool(measured->details, KEY_OLD_BLAS_KERNEL);
}

static void add_sample(const intake *self, const fleet_place *place, const result *measured,
                       const analysis *analysed) {
    fleet *all = self->fleet;
    if (!json_object_get(all->groups, analysed->group))
        props_set(all->groups, analysed->group, analysis_describe_group(self->record, measured));
    all->samples = xgrow(all->samples, all->sample_count, sizeof *all->samples);
    all->samples[all->sample_count++] = (fleet_sample){
        .place = *place,
        .likeness = intern(all, analysed->likeness),
        .group = intern(all, analysed->group),
        .peer = intern(all, peer_of(self->record, measured)),
        .rate = result_speed(measured),
        .facts = analysed->facts,
    };
    all->samples[all->sample_count - 1].facts.basis = intern(all, analysed->expected.basis);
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
            add_attempt(self, place.identity, test_of(each));
            add_attempt(self, place.slot, test_of(each));
        } else if (each->status == RESULT_OK) {
            add_job_attempt(self, test_of(each), each);
        }
        if (!props_bool(seen, place.id))
            add_device(self, &place);
        props_set_bool(seen, place.id, true);
        intake_add_result_faults(self, warned, each, analysed);
        if (analysed->group ||
            (result_has_rate(each) && props_bool(each->details, KEY_BESIDE_NATIVE)))
            add_library(self, &place, each);
        if (!analysed->group)
            continue;
        fleet_place measured_on = self->job ? place_of_job(self, place.id) : place;
        add_sample(self, &measured_on, each, analysed);
        add_product(self, &place, each, analysed);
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
    intake_add_findings(self);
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
    intake state = {
        .fleet = self,
        .record = record,
        .source = source,
        .job_hosts = run_spans_hosts(record) ? run_job_hosts(record) : NULL,
        .analyses = xcalloc(record->result_count, sizeof *state.analyses),
        .command = fleet_hash(0, props_text(record->details, KEY_SUBCOMMAND)),
        .is_check = props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK),
        .is_whole_host = props_bool(record->details, KEY_WHOLE_HOST),
    };
    for (size_t i = 0; i < record->result_count; i++)
        state.analyses[i] = analysis_of(record, record->results[i]);
    lock_take(&self->lock);
    add_run(&state);
    lock_drop(&self->lock);
    for (size_t i = 0; i < record->result_count; i++)
        analysis_clear(&state.analyses[i]);
    free(state.analyses);
    json_decref(state.job_hosts);
}
