/* Measures a plan so that no result is too slow without having been measured twice. */
#pragma once

#include "judge/node/speed.h"
#include "measure/measure.h"

/* Records one result for each case. The second attempt of a slow case takes the place of the first,
 * which is kept in its `details.first_attempt`. A case that was loaded again only because it shares
 * a group with a slow one keeps that attempt in `details.later_attempts`. */
MUST_CHECK status accept_measure_with_retries(measure_context *context, const plan *cases,
                                              const criteria *rules);
