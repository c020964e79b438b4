/* What the user of `check` asks of the node: limits, a baseline, a number of GPUs. */
#pragma once

#include "accept/request.h"
#include "judge/node/speed.h"
#include "measure/plan.h"
#include "record/load.h"

/* Starts zeroed. `rules` points into the rest. */
typedef struct acceptance_criteria {
    criteria rules;
    json_t *limits;
    run_list baselines;
} acceptance_criteria;

/* Reads the files, and starts no driver. Every error is a usage error. */
MUST_CHECK status acceptance_criteria_read(const check_request *asked, acceptance_criteria *self);
/* A usage error for a limit that no case of the plan can meet or miss. */
MUST_CHECK status acceptance_criteria_fit_plan(const acceptance_criteria *self, const run *record,
                                               const plan *cases);
/* Adds a finding unless the driver shows the `expected` number of working GPUs. */
MUST_CHECK status acceptance_criteria_count_gpus(run *record, int64_t expected);
void acceptance_criteria_clear(acceptance_criteria *self);
