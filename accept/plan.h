/* The cases of each level of `check`. */
#pragma once

#include "accept/request.h"
#include "measure/measure.h"

/* Short cases come first, while the devices are cool, and those that settle come last. */
MUST_CHECK status accept_plan(measure_context *context, const check_request *asked, plan *cases);
/* Whether a case is loaded for long enough first to give a sustained rate. */
bool accept_case_settles(const bench_case *spec);
