/* Measures a plan so that no result is too slow without having been measured twice. */
#pragma once

#include "cli/session.h"
#include "judge/node/speed.h"

/* The run, which must have no results yet, gets one for each case. A second attempt takes the place
 * of the first, which is kept in its `details.first_attempt`. A case that was only loaded again
 * beside it keeps that attempt in `details.later_attempts`. The plan is left as it was. */
MUST_CHECK status accept_measure(session *self, const plan *cases, const criteria *rules);
