/* Whether the results of one node are fast enough: against their model, their siblings, a baseline
 * and the user's limits. */
#pragma once

#include "record/run.h"

/* A zeroed one asks for the model and the siblings alone. It owns nothing. */
typedef struct criteria {
    bool skip_model, skip_siblings;
    const json_t *limits; /* rows of limits_settle, or such as {"unit", "min", "option"} */
    run *const *baselines;
    size_t baseline_count;
    bool warn_unjudged; /* of results that only their siblings, or nothing, can be held against */
} criteria;

/* A finding's `against`, where the result was too slow in its first attempt only. */
#define SPEED_FIRST_ATTEMPT "first_attempt"

/* Whether one result of the run, or one of its ranks, is slow enough to fail. */
bool speed_fails(const run *record, const result *measured, const criteria *rules);
/* Adds a finding, with its cause, for each result that is slow or was in its first attempt, and for
 * a limit or a baseline that judged nothing. Each result keeps what it was held against in
 * `details.judged`. */
void speed_judge(run *record, const criteria *rules);
