/* What the user of `check` asks of the node: limits, a baseline, a number of GPUs. */
#pragma once

#include "cli/session.h"
#include "judge/node/speed.h"
#include "record/load.h"

/* Starts zeroed. `rules` points into the rest. */
typedef struct acceptance_criteria {
    criteria rules;
    json_t *limits;
    run_list baselines;
} acceptance_criteria;

/* Reads the files, and starts no driver. Every error is a usage error. */
MUST_CHECK status acceptance_criteria_read(const options *given, acceptance_criteria *self);
/* A usage error for a limit that no case of the plan can meet or miss. */
MUST_CHECK status acceptance_criteria_fit_plan(const acceptance_criteria *self, const run *record,
                                               const plan *cases);
/* Adds a finding unless the driver shows as many working GPUs as --expect-gpus. */
MUST_CHECK status acceptance_criteria_count_gpus(session *self);
void acceptance_criteria_clear(acceptance_criteria *self);
