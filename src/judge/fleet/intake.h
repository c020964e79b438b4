/* One run on its way into the fleet. intake.c copies what it measured, and intake_faults.c what it
 * found wrong. */
#pragma once

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/analysis.h"
#include "judge/fleet/fleet.h"

#include <stdlib.h>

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
static inline const char *intern(fleet *self, const char *text) {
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

static inline const char *intern_and_free(fleet *self, char *text) {
    const char *copy = intern(self, text);
    free(text);
    return copy;
}

static inline fleet_place place_of(const intake *self, const char *host, const char *id) {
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

static inline fleet_place place_of_job(const intake *self, const char *id) {
    return (fleet_place){self->job, intern(self->fleet, id), self->job, NULL, self->started, true};
}

/* Adds the faults that one result shows. `warned` holds the warnings so far. */
void intake_add_result_faults(intake *self, json_t *warned, const result *measured,
                              const analysis *analysed);
/* Adds the run's findings, or else its verdict if no fault accounts for that. */
void intake_add_findings(intake *self);
uint64_t test_of(const result *measured);
