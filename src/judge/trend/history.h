/* A history holds what `trend` needs from many saved runs, and no more. It owns one copy of each
 * text, so equal texts are equal pointers. */
#pragma once

#include "base/text_pool.h"
#include "judge/node/cause.h"

#include <pthread.h>

/* A case is what like results have in common; see likeness_demand_key. */
typedef struct trend_case {
    const char *key, *model, *unit;
    char *title; /* After trend_history_finish, it tells the case from the model's other cases. */
    json_t *fields; /* its parameters and engine, for display */
    size_t number;  /* its place among the cases, which trend_history_finish sorts */
} trend_case;

/* A figure is what one run measured for a device and a case. Unknown values are NaN. */
typedef struct trend_figure {
    const trend_case *what;
    double rate;
    float degrees, watts, seconds; /* the highest temperature, and the load that led to it */
    cause cause;                   /* what the sensors would blame for a low rate */
} trend_figure;

typedef enum counter_kind {
    COUNTER_CORRECTED,
    COUNTER_UNCORRECTED,
    COUNTER_ROWS,
    COUNTER_PAGES,
    COUNTER_COUNT,
} counter_kind;

/* A visit is one device as one run saw it. A fault that names no device has a visit of its own,
 * whose `id` is NULL. */
typedef struct trend_visit {
    const char *identity; /* the device's UUID, or else its host and id */
    const char *host, *id, *model, *serial, *driver, *file;
    bool is_job;    /* If so, `host` is a phrase that names several hosts. */
    bool leads_run; /* This is true for one visit of each run. */
    double started; /* in seconds since 1970 */
    /* This is a hash of the visit's contents, so it is equal for the copies of a run. */
    uint64_t fingerprint;
    verdict verdict;                /* It is a pass unless there was a fault. */
    const char *fault, *fault_kind; /* the worst fault's message and kind, or NULL */
    double before[COUNTER_COUNT], after[COUNTER_COUNT];
    trend_figure *figures; /* one for each case, in the order of their keys */
    size_t figure_count;
} trend_visit;

/* An undated run has no credible date, so it has no place in a history. */
typedef struct undated_run {
    const char *file, *host, *started;
    verdict verdict;
} undated_run;

typedef struct history {
    trend_visit *visits;
    trend_case **cases;
    undated_run *undated;
    size_t visit_count, case_count, undated_count;
    size_t run_count, copy_count, job_count; /* trend_history_finish sets the first two. */
    double now;
    text_pool *texts;
    json_t *case_places; /* This maps a case's key to its position, until trend_history_finish. */
    pthread_mutex_t lock;
} history;

history *trend_history_create(void);
void trend_history_destroy(history *self);
/* Copies what the history needs from a run. It is a run_visitor, so any thread may call it. */
void trend_history_add(void *into, const run *record, const char *file);
/* Call this after the last trend_history_add. It drops the copies of runs, and sorts the visits by
 * identity and date. The outcome does not depend on the order in which the runs were added. */
void trend_history_finish(history *self);

/* Compares two names in natural order. NULL counts as empty. */
int trend_name_order(const char *one, const char *other);

static inline int number_order(double one, double other) {
    return (one > other) - (one < other);
}
