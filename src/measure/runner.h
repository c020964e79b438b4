/* Measures the cases of one group at the same time, each on a worker under the watchdog. Every case
 * gets a result, whatever happens to the others. */
#pragma once

#include "measure/plan.h"

/* A case in flight. Valid only during the call that shows it. */
typedef struct case_view {
    const result *so_far;
    const char *step;
    const char *status_line; /* from trial_status, or "" */
    double fraction;         /* of its sampling, 0 to 1 */
    bool has_ended;
    /* measure_group adds these two for the observer. */
    const char *trouble; /* the device's worst fault so far, or NULL */
    double seconds_left; /* until the plan ends, at this case's pace; NaN if that is unknown */
} case_view;

/* Called on the main thread, about ten times a second. */
typedef void runner_observer(void *context, const case_view *views, size_t count);

/* Returns a new array with a new result for each case. A device that hangs gets a `fault`.
 * `observer` may be NULL. */
result **runner_measure(case_group cases, runner_observer *observer, void *context);
