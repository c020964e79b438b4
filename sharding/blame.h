/* What a sharded result holds against single ranks, in `details.blamed`, until the main thread
 * makes findings of it. An entry is {rank, host, device, verdict, kind, message}. */
#pragma once

#include "record/run.h"

/* A new {rank, host, device} from an object that has them; nulls for NULL. */
json_t *blame_who(const json_t *source);
json_t *blame_create(const json_t *who, verdict outcome, const char *kind, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Takes over the entry. */
void blame_list(result *into, json_t *entry);
/* Adds an entry's finding, unless the run has it already. */
void blame_add_finding(run *record, const json_t *entry);
