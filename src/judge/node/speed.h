/* Judges whether the results of one node are fast enough. Each is compared with its model's figure,
 * its siblings, a baseline and the user's limits. A result's siblings are the same case on the
 * node's other devices of the same model. */
#pragma once

#include "record/run.h"

/* This says which references apply. A zeroed one asks for the model and the siblings alone. It owns
 * nothing. */
typedef struct criteria {
    bool skip_model, skip_siblings;
    /* These are rows from limits_normalise, or {"unit", "min", "option"} for a command-line
     * flag. */
    const json_t *limits;
    run *const *baselines;
    size_t baseline_count;
    const struct baseline_index *baseline_index; /* of those runs */
    /* This asks for a warning about results that have no reference other than their siblings. */
    bool warn_unjudged;
} criteria;

/* These are values of a finding's `against`: the result missed a limit, its model's figure or its
 * siblings', it was too slow in its first attempt only, or it was slow for a part of its time (see
 * slowdown.h). */
#define SPEED_LIMIT "limit"
#define SPEED_BASELINE "baseline"
#define SPEED_MODEL "model"
#define SPEED_BY_SIBLINGS "siblings"
#define SPEED_OWN_PAST "own_past"
#define SPEED_FIRST_ATTEMPT "first_attempt"

/* Tells whether one result of the run, or one of its ranks, is slow enough to fail. */
bool speed_fails(const run *record, const result *measured, const criteria *rules);
/* Adds a finding, with its cause, for each result that is slow or was slow in its first attempt.
 * Also adds one for a limit or a baseline that matched nothing. Each result records its references
 * in `details.judged`. */
void speed_judge(run *record, const criteria *rules);
/* Does the same, but leaves a baseline that matched nothing to the caller. Returns whether there
 * were rates, and none of them had a baseline. */
bool speed_judge_each(run *record, const criteria *rules);
