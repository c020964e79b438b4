/* Faults that are traced to single ranks. A result lists them in `details.blamed`, and the main
 * thread later turns them into findings. An entry is {rank, host, device, verdict, kind,
 * message}. */
#pragma once

#include "fabric/job/rank_status.h"
#include "record/run.h"

/* Copies rank, host and device from `source` into a new object. They are null if it is NULL. */
json_t *blame_identity(const json_t *source);
json_t *blame_create(const json_t *who, verdict outcome, const char *kind, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Adds the entry to `details.blamed`, which then owns it. */
void blame_list(result *into, json_t *entry);
/* Adds an entry's finding, unless the run has it already. */
void blame_add_finding(run *record, const json_t *entry);
/* Does that for every entry that the result lists. */
void blame_add_findings(run *record, const result *listing);

/* A new entry for the rank that the status table's alarm names, or NULL. `ranks` may be NULL. */
json_t *blame_of_alarm(rank_status *ranks);
/* Lists that entry in the result, if there is one. */
void blame_list_alarm(rank_status *ranks, result *into);
