/* Checks and matches the minimum rates that a user demands. Each limit is one row of a table. */
#pragma once

#include "input/table.h"
#include "record/run.h"

extern const table_column limit_columns[];

/* Refuses an unknown benchmark, type, regime or unit, and gives the known ones their standard
 * spelling. Each row gains the `file` that it came from. */
MUST_CHECK status limits_normalise(const char *file, json_t *rows);
/* Makes a limit from the command line one for collectives. Returns whether the row is for them. */
bool limit_narrow_to_collectives(json_t *row);
/* Tells whether a limit is for this result. `entry` is that of the result's device. */
bool limit_applies(const json_t *row, const json_t *entry, const result *measured);
/* Tells whether a limit is for a known model that the run does not have, as happens when one file
 * serves a whole fleet. */
bool limit_is_for_other_model(const json_t *row, const run *record);
