/* One case from setup to teardown, on its worker, and what that worker shares with the runner. */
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
    atomic_bool excused;     /* stalled: the others do not wait for it */
    _Atomic double fraction; /* of the sampling */

    pthread_mutex_t lock; /* for these two */
    result *published;    /* until the runner takes it over */
    step_text status_line;
} trial_link;

/* A case's result before anything is known of it. */
result *trial_blank_result(const bench_case *spec);
/* A worker_job on a trial_link. The outcome is in `published`; so is a failure, which it returns
 * too. */
status trial_run(void *link);
/* Whether every other case of the group has reached `phase`. */
bool trial_group_reached(const trial *self, trial_phase phase);
