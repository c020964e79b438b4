#include "record/run.h"

#include "base/alloc.h"

#include <stdlib.h>

run *run_create(void) {
    run *self = xmalloc(sizeof *self);
    *self = (run){
        .command = json_array(),
        .verdict = VERDICT_INCOMPLETE,
        .host = json_object(),
        .devices = json_array(),
        .tables = json_object(),
        .details = json_object(),
    };
    return self;
}

static void finding_destroy(finding *self) {
    free(self->kind);
    free(self->host);
    free(self->device);
    free(self->message);
    free(self->event);
    json_decref(self->details);
    free(self);
}

void run_destroy(run *self) {
    if (!self)
        return;
    for (size_t i = 0; i < self->result_count; i++)
        result_destroy(self->results[i]);
    for (size_t i = 0; i < self->finding_count; i++)
        finding_destroy(self->findings[i]);
    free(self->results);
    free(self->findings);
    free(self->version);
    free(self->started);
    free(self->finished);
    free(self->summary);
    json_decref(self->command);
    json_decref(self->host);
    json_decref(self->devices);
    json_decref(self->tables);
    json_decref(self->details);
    free(self);
}

void run_add_result(run *self, result *taken) {
    self->results = xgrow(self->results, self->result_count, sizeof *self->results);
    self->results[self->result_count++] = taken;
}

static void add_finding(run *self, finding *added) {
    self->findings = xgrow(self->findings, self->finding_count, sizeof *self->findings);
    self->findings[self->finding_count++] = added;
}

run run_draft_of(const run *self, result *const *more, size_t count) {
    run draft = *self;
    draft.results = NULL;
    draft.findings = NULL;
    draft.result_count = draft.finding_count = 0;
    draft.details = json_copy(self->details);
    for (size_t i = 0; i < self->result_count + count; i++)
        run_add_result(&draft,
                       i < self->result_count ? self->results[i] : more[i - self->result_count]);
    for (size_t i = 0; i < self->finding_count; i++)
        add_finding(&draft, self->findings[i]);
    return draft;
}

void run_draft_clear(run *draft, const run *original) {
    for (size_t i = original->finding_count; i < draft->finding_count; i++)
        finding_destroy(draft->findings[i]);
    free(draft->findings);
    free(draft->results);
    json_decref(draft->details);
    *draft = (run){0};
}

void run_replace_result(run *self, result *recorded, result *taken) {
    for (size_t i = 0; i < self->result_count; i++)
        if (self->results[i] == recorded)
            self->results[i] = taken;
    result_destroy(recorded);
}

finding *run_add_finding(run *self, verdict outcome, const char *kind, const char *device_id,
                         const char *format, ...) {
    finding *added = xmalloc(sizeof *added);
    va_list arguments;
    va_start(arguments, format);
    *added = (finding){
        .verdict = outcome,
        .kind = xstrdup(kind),
        .host = xstrdup(run_host(self)),
        .device = xstrdup(device_id),
        .message = xformat_list(format, arguments),
        .details = json_object(),
    };
    va_end(arguments);
    add_finding(self, added);
    return added;
}

json_t *run_device(const run *self, const char *device_id) {
    for (size_t i = 0; device_id && i < json_array_size(self->devices); i++)
        if (props_is(json_array_get(self->devices, i), KEY_ID, device_id))
            return json_array_get(self->devices, i);
    return NULL;
}

const char *run_host(const run *self) {
    return props_text(self->host, KEY_NAME);
}

bool run_is_dry(const run *self) {
    return props_bool(self->details, KEY_DRY_RUN);
}

verdict runs_verdict(const run *const *runs, size_t count) {
    verdict highest = count ? VERDICT_PASS : VERDICT_INCOMPLETE;
    for (size_t i = 0; i < count; i++)
        if (runs[i]->verdict > highest)
            highest = runs[i]->verdict;
    return highest;
}

void run_list_add(run_list *self, run *taken) {
    self->items = xgrow((void *)self->items, self->count, sizeof *self->items);
    self->items[self->count++] = taken;
}

void run_list_clear(run_list *self) {
    for (size_t i = 0; i < self->count; i++)
        run_destroy(self->items[i]);
    free((void *)self->items);
    *self = (run_list){0};
}

const char *verdict_name(verdict outcome) {
    static const char *const names[] = {"pass", "warn", "incomplete", "fail", "wrong"};
    return names[outcome];
}

const char *finding_severity(const finding *self) {
    return self->verdict <= VERDICT_WARN ? "warn" : "fail";
}
