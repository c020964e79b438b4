/* The least rates that a user demands, as the rows of a table. */
#pragma once

#include "input/table.h"
#include "record/run.h"

extern const table_column limit_columns[];

/* Refuses an unknown benchmark, type, regime or unit, and respells the others. Each row gains the
 * `file` that it came from. */
MUST_CHECK status limits_settle(const char *file, json_t *rows);
/* `entry` is that of the result's device. */
bool limit_applies(const json_t *row, const json_t *entry, const result *measured);
/* Whether a row is for a known model that the run has none of, as in one file for a whole fleet. */
bool limit_is_for_other_model(const json_t *row, const run *record);
