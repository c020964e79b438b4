#include "judge/fleet/fleet.h"

#include "base/alloc.h"
#include "judge/fleet/dates.h"
#include "judge/fleet/order.h"

#include <stdlib.h>
#include <string.h>

fleet *fleet_create(void) {
    fleet *self = xcalloc(1, sizeof *self);
    self->groups = json_object();
    self->hosts = json_object();
    self->now = dates_now();
    self->shared_names = json_object();
    self->texts = text_pool_create();
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    return self;
}

static void fault_clear(fleet_fault *fault) {
    free(fault->demands);
    json_decref(fault->finding.details);
}

void fleet_destroy(fleet *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->fault_count; i++)
        fault_clear(&self->faults[i]);
    for (size_t i = 0; i < self->cleared_count; i++)
        fault_clear(&self->cleared[i]);
    free(self->runs);
    free(self->sightings);
    free(self->cards);
    free(self->cleared);
    free(self->replacements);
    json_decref(self->shared_names);
    for (size_t i = 0; i < self->sample_count; i++)
        free(self->samples[i].hardest);
    free(self->samples);
    free(self->repeats);
    free(self->settings);
    free(self->products);
    free(self->faults);
    free(self->attempts);
    json_decref(self->groups);
    json_decref(self->hosts);
    text_pool_destroy(self->texts);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
}

int fleet_name_order(const char *one, const char *other) {
    return one == other ? 0 : strverscmp(one ? one : "", other ? other : "");
}

int fleet_place_order(const fleet_place *one, const fleet_place *other) {
    int order = fleet_name_order(one->host, other->host);
    return order ? order
                 : first_nonzero(fleet_name_order(one->id, other->id),
                                 fleet_name_order(one->identity, other->identity));
}

const char *fleet_intern(fleet *self, const char *text) {
    return text_pool_intern(self->texts, text);
}

const char *fleet_intern_and_free(fleet *self, char *text) {
    const char *copy = fleet_intern(self, text);
    free(text);
    return copy;
}

fleet_fault *fleet_add_fault(fleet *self, fleet_place place, const finding *found) {
    fleet_fault fault = {
        .place = place,
        .finding = {.verdict = found->verdict,
                    .kind = (char *)fleet_intern(self, found->kind),
                    .host = (char *)fleet_intern(self, found->host ? found->host : place.host),
                    .device = (char *)fleet_intern(self, found->device),
                    .message = (char *)fleet_intern(self, found->message),
                    .details = found->details ? json_deep_copy(found->details) : json_object()},
    };
    props_set_text(fault.finding.details, KEY_FILE, self->runs[place.run].file);
    self->faults = xgrow(self->faults, self->fault_count, sizeof *self->faults);
    self->faults[self->fault_count] = fault;
    return &self->faults[self->fault_count++];
}

void fleet_add_demand(fleet_fault *fault, fleet_demand demand) {
    fault->demands = xgrow(fault->demands, fault->demand_count, sizeof *fault->demands);
    fault->demands[fault->demand_count++] = demand;
}

bool fleet_is_later(const fleet *self, uint32_t one, uint32_t other) {
    const fleet_run *later = &self->runs[one], *earlier = &self->runs[other];
    return later->started > earlier->started && !(later->started < earlier->finished);
}

size_t fleet_group_end(const fleet *self, size_t first) {
    size_t end = first;
    while (end < self->sample_count && self->samples[end].group == self->samples[first].group)
        end++;
    return end;
}

finding *fleet_report(run *into, const char *host, const char *id, verdict outcome,
                      const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = xformat_list(format, arguments);
    va_end(arguments);
    finding *added = run_add_finding(into, outcome, kind, id, "%s", message);
    xreplace(&added->host, host);
    free(message);
    return added;
}

void fleet_share_blame(finding *found, const fleet_place *place) {
    if (!place->is_job)
        return;
    char *message = xformat("%s: %s", place->host, found->message);
    free(found->message);
    found->message = message;
    if (!props_text(found->details, KEY_PEER)) {
        xreplace(&found->host, NULL);
        xreplace(&found->device, NULL);
    }
}
