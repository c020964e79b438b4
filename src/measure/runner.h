/* Measures a plan: one worker thread for each case, those that join one another at the same time,
 * under the watchdog. Every case gets a result, whatever happens to the others. */
#pragma once

#include "measure/plan.h"
#include "record/run.h"

/* A case in flight. Valid only during the call that shows it. */
typedef struct case_view {
    const result *so_far;
    const char *step;
    const char *status_line; /* from trial_status, or "" */
    double fraction;         /* of its sampling, 0 to 1 */
} case_view;

/* Called on the main thread, about ten times a second. `done` cases of `total` have ended. */
typedef void runner_observer(void *context, size_t done, size_t total, const case_view *views,
                             size_t count);

/* Appends one result for each case, and a finding for each wrong one: about the case's device, or
 * with the host, device and other keys of the result's `details.culprit`.
 * A device that hangs gets a `fault`. `observer` may be NULL. If
 * watchdog_abandoned(), the plan must not be freed. */
void runner_measure(const plan *cases, run *record, runner_observer *observer, void *context);
