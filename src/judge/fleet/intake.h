/* One run on its way into the fleet. intake.c copies what it measured, intake_faults.c what it
 * found wrong, intake_attempts.c what it passed, and intake_terms.c what it was asked to do. */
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
    uint32_t run;      /* its index among the fleet's runs */
    json_t *job_hosts; /* NULL unless the run is that of a job on several hosts */
    const char *job;   /* names that job by its hosts */
    analysis *analyses;
    fleet_task *tasks; /* what was asked of each result */
    /* This is the test that stands for the run's subcommand. The same value plus 1 stands for that
     * subcommand on the whole host. */
    uint64_t command;
    bool is_check;
    bool is_whole_host; /* The run was asked to measure all of the host's GPUs. */
    bool explained;     /* Some fault or overruled finding accounts for the run's verdict. */
} intake;

static inline fleet_place place_of(const intake *self, const char *host, const char *id) {
    fleet *all = self->fleet;
    const json_t *entry = host == self->host ? run_device(self->record, id) : NULL;
    const char *uuid = props_text(entry, KEY_UUID), *pci = props_text(entry, KEY_PCI);
    fleet_place place = {host, fleet_intern(all, id), host, NULL, self->started, self->run, false};
    if (id)
        place.identity =
            uuid ? fleet_intern(all, uuid) : fleet_intern_and_free(all, xformat("%s %s", host, id));
    /* MIG slices share their PCI address, so they get no slot. */
    if (uuid && pci && !props_bool(entry, KEY_MIG))
        place.slot = fleet_intern_and_free(all, xformat("%s %s", host, pci));
    return place;
}

static inline fleet_place place_of_result(const intake *self, const result *measured) {
    return place_of(self, self->host, measured->device ? measured->device : "?");
}

static inline fleet_place place_of_job(const intake *self, const char *id) {
    return (fleet_place){
        self->job, fleet_intern(self->fleet, id), self->job, NULL, self->started, self->run, true};
}

/* Returns what the run itself held a result against, by a name such as SPEED_LIMIT, or NULL. */
static inline const json_t *intake_reference(const result *measured, const char *name) {
    return json_object_get(json_object_get(measured->details, KEY_JUDGED), name);
}

/* It also tells the fleet if the run had a simulated GPU. */
run_terms intake_terms(const intake *self);
/* Adds the faults that one result shows. `warned` holds the warnings so far. */
void intake_add_result_faults(intake *self, json_t *warned, size_t index);
/* Adds the run's findings, or else its verdict if no fault accounts for that. */
void intake_add_findings(intake *self);
/* Adds what the run passed. Its faults, which are those from `first_fault` on, must have been
 * added, because a device passes nothing in a run that failed it. */
void intake_add_attempts(const intake *self, size_t first_fault);
