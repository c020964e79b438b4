/* Copies what the fleet keeps of one run: its samples, products, settings and sightings. */
#include "judge/fleet/intake.h"
#include "base/text.h"

#include "base/clock.h"
#include "device/vendor.h"
#include "judge/fleet/dates.h"
#include "judge/likeness.h"
#include "judge/node/references/references.h"
#include "judge/node/speed.h"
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

/* Returns the new setting, or NULL if the model or the value is unknown. */
static fleet_setting *add_setting(const intake *self, const fleet_place *place, const char *model,
                                  const char *name, const char *value) {
    fleet *all = self->fleet;
    if (!value || !model)
        return NULL;
    all->settings = xgrow(all->settings, all->setting_count, sizeof *all->settings);
    all->settings[all->setting_count++] = (fleet_setting){
        *place, fleet_intern(all, model), fleet_intern(all, name), fleet_intern(all, value), false};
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

/* This release may have a figure that the run lacked, or may know that the case needs none. */
static bool is_unjudged(const run *record, const result *measured, const expectation *by_model) {
    return props_bool(measured->details, KEY_UNJUDGED) &&
           (by_model->is_floor ||
            (isnan(by_model->rate) && !expectation_depends_on_machine(record, measured)));
}

static void add_sample(const intake *self, const fleet_place *place, const result *measured,
                       const analysis *analysed, const fleet_task *task) {
    fleet *all = self->fleet;
    if (!json_object_get(all->groups, analysed->group))
        props_set(all->groups, analysed->group, analysis_describe_group(self->record, measured));
    all->samples = xgrow(all->samples, all->sample_count, sizeof *all->samples);
    all->samples[all->sample_count++] = (fleet_sample){
        .place = *place,
        .likeness = fleet_intern(all, analysed->likeness),
        .group = fleet_intern(all, analysed->group),
        .peer = fleet_intern(all, peer_of(self->record, measured)),
        .rate = result_speed(measured),
        .facts = analysed->facts,
        .task = *task,
        .model_floor = (float)analysed->expected.fail_below,
        .limit = (float)props_real(intake_reference(measured, SPEED_LIMIT), KEY_FAIL_BELOW),
        .is_unjudged = is_unjudged(self->record, measured, &analysed->expected),
    };
    all->samples[all->sample_count - 1].facts.basis = fleet_intern(all, analysed->expected.basis);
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
        .digests = fleet_intern(all, analysed->digests),
        .model = fleet_intern(all, model),
        .title = fleet_intern_and_free(all, likeness_title(measured)),
        .file = fleet_intern(all, self->source),
    };
}

static void add_results(intake *self) {
    json_t *seen = json_object(), *warned = json_object(); /* Both are keyed by device. */
    for (size_t i = 0; i < self->record->result_count; i++) {
        const result *each = self->record->results[i];
        const analysis *analysed = &self->analyses[i];
        if (each->status == RESULT_SKIPPED)
            continue;
        fleet_place place = place_of_result(self, each);
        if (!props_bool(seen, place.id))
            add_device(self, &place);
        props_set_bool(seen, place.id, true);
        intake_add_result_faults(self, warned, i);
        if (analysed->group ||
            (result_has_rate(each) && props_bool(each->details, KEY_BESIDE_NATIVE)))
            add_library(self, &place, each);
        if (!analysed->group)
            continue;
        fleet_place measured_on = self->job ? place_of_job(self, place.id) : place;
        add_sample(self, &measured_on, each, analysed, &self->tasks[i]);
        add_product(self, &place, each, analysed);
    }
    json_decref(warned);
    json_decref(seen);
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
    add_setting(self, &place, hosts, GPU_COUNT_SETTING, count);
    free(count);
    free(hosts);
}

/* The name is unique to the job's hosts, even where it cannot list them all. */
static void name_job(intake *self) {
    uint64_t hash = 0;
    for (size_t i = 0; i < json_array_size(self->job_hosts); i++)
        hash = text_hash(hash, json_string_value(json_array_get(self->job_hosts, i)));
    char *hosts = hosts_phrase(self->job_hosts, MOST_HOSTS_NAMED);
    self->job =
        fleet_intern_and_free(self->fleet, json_array_size(self->job_hosts) > MOST_HOSTS_NAMED
                                               ? xformat("job %08x on %s", (unsigned)hash, hosts)
                                               : xformat("the job on %s", hosts));
    free(hosts);
}

static void add_sighting(fleet *all, fleet_place place) {
    all->sightings = xgrow(all->sightings, all->sighting_count, sizeof *all->sightings);
    all->sightings[all->sighting_count++] = place;
}

static void add_card(fleet *all, fleet_place place, const json_t *entry) {
    all->cards = xgrow(all->cards, all->card_count, sizeof *all->cards);
    all->cards[all->card_count++] = (fleet_card){
        .place = place,
        .serial = fleet_intern(all, props_text(entry, KEY_SERIAL)),
        .uuid = fleet_intern(all, props_text(entry, KEY_UUID)),
        .pci = fleet_intern(all, props_text(entry, KEY_PCI)),
        .module_id = props_int(entry, KEY_MODULE_ID, -1),
    };
}

static void add_sightings(const intake *self) {
    fleet *all = self->fleet;
    add_sighting(all, place_of(self, self->host, NULL));
    for (size_t i = 0; i < json_array_size(self->job_hosts); i++)
        add_sighting(
            all,
            place_of(self, fleet_intern(all, json_string_value(json_array_get(self->job_hosts, i))),
                     NULL));
    for (size_t i = 0; i < json_array_size(self->record->devices); i++) {
        const json_t *entry = json_array_get(self->record->devices, i);
        if (!props_text(entry, KEY_ID))
            continue;
        fleet_place place = place_of(self, self->host, props_text(entry, KEY_ID));
        if (props_text(entry, KEY_UUID))
            add_sighting(all, place);
        if (vendor_is_gpu_id(place.id))
            add_card(all, place, entry);
    }
}

static void begin_run(intake *self) {
    fleet *all = self->fleet;
    const run *record = self->record;
    const char *host = run_host(record);
    double started = dates_credible_start(record, all->now);
    self->host = fleet_intern(all, host ? host : self->source);
    self->started = fleet_intern(all, isnan(started) ? "" : clock_utc_of(started).text);
    self->run = (uint32_t)all->run_count;
    all->runs = xgrow(all->runs, all->run_count, sizeof *all->runs);
    all->runs[all->run_count++] = (fleet_run){
        .host = self->host,
        .file = fleet_intern(all, self->source),
        .date = fleet_intern(all, record->started),
        .started = started,
        .finished = clock_parse(record->finished),
        .cpu = fleet_intern(all, props_text(run_device(record, "cpu"), KEY_NAME)),
        .command = self->command,
        .gpus = effort_count_gpus(record),
        .is_whole_host = self->is_whole_host && !self->job_hosts,
        .terms = intake_terms(self),
    };
    for (size_t i = 0; i < record->result_count; i++)
        self->tasks[i].engine = fleet_intern(all, record->results[i]->engine);
    if (self->job_hosts)
        name_job(self);
}

static void add_run(intake *self) {
    size_t first_fault = self->fleet->fault_count;
    begin_run(self);
    add_sightings(self);
    add_results(self);
    intake_add_findings(self);
    intake_add_attempts(self, first_fault);
    if (self->is_check && self->is_whole_host)
        add_gpu_count(self);
}

/* Tells whether the run measured something, or said why it could not. */
static bool has_answered(const run *record) {
    for (size_t i = 0; i < record->result_count; i++)
        if (record->results[i]->status != RESULT_SKIPPED)
            return true;
    return record->verdict > VERDICT_WARN;
}

void fleet_add(fleet *self, const run *record, const char *source) {
    if (!has_answered(record))
        return;
    intake state = {
        .fleet = self,
        .record = record,
        .source = source,
        .job_hosts = run_spans_hosts(record) ? run_job_hosts(record) : NULL,
        .analyses = xcalloc(record->result_count, sizeof *state.analyses),
        .tasks = xcalloc(record->result_count, sizeof *state.tasks),
        .command = text_hash(0, props_text(record->details, KEY_SUBCOMMAND)),
        .is_check = props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK),
        .is_whole_host = props_bool(record->details, KEY_WHOLE_HOST),
    };
    for (size_t i = 0; i < record->result_count; i++) {
        state.analyses[i] = analysis_of(record, record->results[i]);
        state.tasks[i] = (fleet_task){effort_test_of(record->results[i]), NULL,
                                      effort_asked(record->results[i])};
    }
    lock_take(&self->lock);
    add_run(&state);
    lock_drop(&self->lock);
    for (size_t i = 0; i < record->result_count; i++)
        analysis_clear(&state.analyses[i]);
    free(state.analyses);
    free(state.tasks);
    json_decref(state.job_hosts);
}
