/* Measures plans for a feature: applies the user's sampling, keeps the observer informed, and turns
 * wrong results into findings. */
#pragma once

#include "measure/context.h"
#include "measure/plan.h"

/* Measures one group of a plan, and returns a result for each of its cases. The caller frees the
 * array, and records or destroys each result. A wrong result has added a finding to the run by
 * then, so the fault stays seen whatever becomes of the result. */
result **measure_group(measure_context *self, const plan *cases, size_t index);
/* Measures every group and records every result. The only error is that of plan_check_size: what
 * goes wrong with a case is in its result. */
MUST_CHECK status measure_plan(measure_context *self, const plan *cases);
