/* An excerpt is a run that has been narrowed to one device. Its details have this under
 * KEY_EXCERPT:
 *
 *   {"identity": "GPU-...", "host": "node7", "device": "cuda:3", "simulated": false,
 *    "notes": ["..."], "repeat": {"words": ["gemmbench", "check", "-b", "GPU-..."],
 *                                 "limits": ["benchmark,...,min", "gemm,..."], "alone": true}}
 *
 * The identity is the same in all the excerpts of one device. The notes say what the run leaves
 * open about it. The limits are the lines of a table that the command reads from its input. */
#pragma once

#include "record/run.h"

#include <string.h>

/* Returns that object, which belongs to the run, or NULL if the run is not an excerpt. */
static inline json_t *excerpt_facts(const run *record) {
    return json_object_get(record->details, KEY_EXCERPT);
}

/* Tells whether this is the run that load_paths adds for the files that it could not read. */
static inline bool run_lists_unreadable_files(const run *record) {
    return !json_array_size(record->command) && !record->result_count && record->finding_count &&
           strcmp(record->findings[0]->kind, "unreadable") == 0;
}
