/* Reads the limits and the baseline that a user holds rates against. */
#pragma once

#include "judge/node/speed.h"
#include "measure/plan.h"
#include "record/load.h"

/* Starts zeroed. `rules` points into the rest. */
typedef struct acceptance_criteria {
    criteria rules;
    json_t *limits;
    run_list baselines;
    struct baseline_index *baseline_index;
} acceptance_criteria;

/* Reads the files, of which either may be NULL. Every error but a stop is a usage error. */
MUST_CHECK status acceptance_criteria_load(const char *limits_path, const char *baseline_path,
                                           acceptance_criteria *self);
/* Adds the limit of a command-line flag, which `option` names in messages. There is none if `least`
 * is NaN. */
void acceptance_criteria_add_limit(acceptance_criteria *self, const char *option, double least,
                                   const char *unit);
/* A usage error for a limit that no case of the plan can meet or miss. */
MUST_CHECK status acceptance_criteria_fit_plan(const acceptance_criteria *self, const run *record,
                                               const plan *cases);
void acceptance_criteria_clear(acceptance_criteria *self);
