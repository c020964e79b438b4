/* What a feature needs in order to measure: the run that it fills, what the user asked of every
 * measurement, and an observer. Only the main thread uses it. */
#pragma once

#include "measure/runner.h"
#include "record/run.h"

/* The user's choices, which take the place of a case's own sampling. A zeroed one changes nothing.
 */
typedef struct sampling_overrides {
    bool has_warmup, has_min_seconds; /* these two may be set to 0 */
    int64_t warmup;
    double min_seconds;
    int64_t min_iters, iterations;
    double max_noise, max_seconds;
    bool keeps_duration; /* the user chose a burn's duration, so `iterations` does not replace it */
} sampling_overrides;

/* Whoever shows and saves the run. Each function may be NULL. */
typedef struct measure_observer {
    /* Called about ten times a second with the cases in flight. `done` cases of the plan's `total`
     * have ended. */
    void (*show_progress)(void *context, size_t done, size_t total, const case_view *views,
                          size_t count);
    /* Called every few seconds while `refreshes` is set, with the run as it would stand if the
     * process died now. */
    void (*save_unfinished)(void *context, const run *unfinished);
    void *context;
} measure_observer;

typedef struct measure_context {
    run *record;
    bool dry_run; /* cases are listed as skipped, and not measured */
    sampling_overrides sampling;
    measure_observer observer;
    bool refreshes;      /* a long run sets this, so that a crash does not lose what it has seen */
    double next_refresh; /* by clock_now */
} measure_context;

/* Adds a device to the run's list, unless it is there already. */
void measure_list_device(measure_context *self, const device *listed);

/* Measures one group of a plan, and returns a result for each of its cases. The caller frees the
 * array, and records or destroys each result. A wrong result has added a finding to the run by
 * then, so the fault stays seen whatever becomes of the result. */
result **measure_group(measure_context *self, const plan *cases, size_t index);
/* Measures every group and records every result. The only error is that of plan_check_size: what
 * goes wrong with a case is in its result. */
MUST_CHECK status measure_plan(measure_context *self, const plan *cases);
