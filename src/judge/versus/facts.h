/* Gathers what a side is: its models, drivers, libraries, hosts and dates. The facts are an object
 * of sets, so json_object_update_recursive merges those of many runs, in any order. */
#pragma once

#include "record/run.h"

/* These two return a text that tells a device or a run from all others. The caller frees it. */
char *facts_device_name(const run *record, const char *device_id);
char *facts_run_name(const run *record);

/* Returns new facts, with what the run says about itself. */
json_t *facts_of_run(const run *record);
/* Adds the device, the engine and the library of a result that is used. */
void facts_add_result(json_t *facts, const run *record, const result *measured);

/* Returns a new list with the rows of the table KEY_SIDES. */
json_t *facts_side_by_side(const char *a_path, const json_t *a, const char *b_path,
                           const json_t *b);
/* Returns a new list of an object's keys, in natural order. */
json_t *facts_sorted_keys(const json_t *set);
