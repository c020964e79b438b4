/* What a feature needs in order to measure: the run that it fills, what the user asked of every
 * measurement, and an observer. Only the main thread uses it. */
#pragma once

#include "measure/fault_log.h"
#include "measure/runner.h"
#include "record/run.h"

/* The user's choices, which replace a case's own sampling. If zeroed, it changes nothing. */
typedef struct sampling_overrides {
    bool has_warmup, has_min_seconds; /* these two may be set to 0 */
    int64_t warmup;
    double min_seconds;
    int64_t min_iters, iterations;
    double max_noise, max_seconds;
    bool keeps_duration; /* the user chose a burn's duration, so `iterations` does not replace it */
} sampling_overrides;

/* Whether the user asked for the devices to be measured at once or in turn. */
typedef enum device_grouping {
    GROUPING_DEFAULT,
    GROUPING_TOGETHER,
    GROUPING_ALONE
} device_grouping;

/* Whoever shows and saves the run. Features call `notify` without checking it, so it must be set
 * for them. The other functions may be NULL. */
typedef struct measure_observer {
    /* Tells the user one line at once. The line is not saved. */
    void (*notify)(const char *format, ...) PRINTF_LIKE(1, 2);
    /* Called about ten times a second with the cases in flight, and with none when the plan is
     * over. `done` cases of the plan's `total` have ended. */
    void (*show_progress)(void *context, size_t done, size_t total, const case_view *views,
                          size_t count);
    /* Called with each draft of the run: see journal.h. */
    void (*save_draft)(void *context, const run *draft);
    /* Called when a fault is first seen, if the context has a reviewer. The finding has a `time`.
     */
    void (*log_fault)(void *context, const finding *found);
    void *context;
} measure_observer;

/* A feature that judges the hardware sets these, so that faults are found while it is measured. */
typedef struct measure_reviewer {
    /* Adds findings about the results of one group. It is called for each draft, with the results
     * in flight, and once for the run itself when the group has ended. */
    void (*judge_group)(void *context, run *record, result *const *results, size_t count);
    /* Adds findings about the rest to a draft. The feature judges the finished run itself. */
    void (*judge_node)(void *context, run *draft);
    void *context;
} measure_reviewer;

/* The state of journal.c. Its times are by clock_now. */
typedef struct journal {
    bool has_saved, is_in_group;
    bool is_stale; /* a case has started or ended since the last draft was saved */
    size_t ended;  /* cases of the present group */
    double first_wait, earliest_save, next_refresh, next_review;
} journal;

typedef struct measure_context {
    run *record;
    measure_observer observer;
    measure_reviewer reviewer;

    /* What the user asked for. The context owns the JSON values. */
    json_t *device_names; /* a list, as inventory_select takes it */
    json_t *threads;      /* a list of counts for the CPU, or NULL */
    device_grouping grouping;
    sampling_overrides sampling;
    bool dry_run;     /* cases are listed as skipped, and not measured */
    json_t *settings; /* for every case: the seed, and what a feature adds before it plans */

    bool refreshes;      /* a long run sets this, to have a draft saved every few seconds */
    device_list devices; /* filled by measure_select_devices */

    /* The rest is private. */
    json_t *default_threads;
    journal journal;
    fault_log faults;
} measure_context;

/* Frees all that the context owns, the run included. */
void measure_context_clear(measure_context *self);

/* Starts the drivers under the watchdog, selects the devices that the user named, and lists them in
 * the run. */
MUST_CHECK status measure_select_devices(measure_context *self);
/* Adds a device to the run's list, unless it is there already. */
void measure_list_device(measure_context *self, const device *listed);
/* The user's thread counts, or else a list of the CPU's default. The context owns it. */
json_t *measure_threads(measure_context *self);
/* Tells the observer that nothing is being measured, so that it can erase its progress. */
void measure_end_progress(const measure_context *self);
/* Whether to measure the devices at once: as the user asked, or else `by_default`. */
bool measure_together(const measure_context *self, bool by_default);
