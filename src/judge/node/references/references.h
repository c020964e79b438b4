/* Finds the four references that a result's rate is compared with. Where a reference has nothing to
 * say about a result, the expectation's rate is NaN. */
#pragma once

#include "judge/node/expectation.h"

/* Goes by the device's model alone. The rate is a share of its peak or of what its link carries, or
 * the figure for a whole board. There is none if the case is too small to reach it. */
expectation expectation_by_model(const run *record, const result *measured);
/* Tells whether a listed model's result depends on how its machine is built, so that the model
 * need not have a figure for it. That is so for a copy between GPUs, an all-reduce, and a host link
 * that is not PCIe. */
bool expectation_depends_on_machine(const run *record, const result *measured);

/* Goes by the same case on the run's other devices of the same model. */
expectation expectation_by_siblings(const run *record, const result *measured);

/* Sorts the rates of a baseline by their case, so that a whole fleet's is quick to look up. The
 * runs must outlast it. It is left unfinished if the run is stopped. */
typedef struct baseline_index baseline_index;
baseline_index *baseline_index_create(run *const *baselines, size_t count);
void baseline_index_destroy(baseline_index *self); /* NULL is fine */
/* Goes by the same device's earlier rate if the baselines have one, and otherwise by that of other
 * devices of its model. `index` may be NULL. */
expectation expectation_by_baselines(const run *record, const result *measured,
                                     const baseline_index *index);

/* Goes by the highest of the user's limits that apply. `limits` is as in judge/node/speed.h. */
expectation expectation_by_limits(const run *record, const result *measured, const json_t *limits);
/* Returns the expectation that one row of those limits sets. */
expectation expectation_of_limit(const json_t *row);
