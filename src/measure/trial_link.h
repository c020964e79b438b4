/* What the worker of a case shares with the runner, and with the other cases of its group. */
#pragma once

#include "measure/benchmark.h"
#include "thread/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>

typedef enum trial_phase {
    PHASE_PREPARING,
    PHASE_LOADING,
    PHASE_WARM,
    PHASE_RESET,
    PHASE_SAMPLED
} trial_phase;

typedef struct trial_link {
    const bench_case *spec;
    struct trial_link *group; /* all the cases measured at once, this one among them */
    size_t group_size;
    _Atomic trial_phase phase;
    atomic_bool excused;     /* It has ended or stalled, so the others do not wait for it. */
    _Atomic double fraction; /* of the sampling */
    _Atomic double start;    /* The first link holds that of trial_group_start, or 0. */

    pthread_mutex_t lock; /* guards the two fields below */
    result *published;    /* until the runner takes it over */
    step_text status_line;
} trial_link;

/* Whether every other case of the group has reached `phase`, or is excused. This is not a barrier,
 * because arrivals cannot be counted: a case may go on working while it waits, skip phases when it
 * fails, go through them again in a second attempt, or be excused and then recover. */
bool trial_group_reached(const trial *self, trial_phase phase);
