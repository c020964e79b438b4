/* Decides whether the date of a saved run can be believed. */
#pragma once

#include "record/run.h"

/* Returns when the run started, in seconds since 1970. Returns NaN if it has no date, if it started
 * or ended after `now`, or if its date is that of a clock that was never set. */
double dates_credible_start(const run *record, double now);
/* Returns the present time in the same form. */
double dates_now(void);
