/* Work that may hang runs on a worker thread, and the main thread watches it: a step that stays
 * silent too long, a passed deadline or a signal ends the wait, and the stuck thread is left
 * behind. The main thread therefore never calls a vendor's library. */
#pragma once

#include "base/status.h"
#include "thread/gate.h"

#include <stdbool.h>
#include <stddef.h>

/* The main thread calls this once. `deadline` is in seconds from now, or 0 for none. From then on,
 * a signal stops the run as stop.h describes. */
MUST_CHECK status watchdog_start(double deadline, double hang_timeout);
double watchdog_hang_timeout(void);
/* Gives STATUS_STOPPED and the reason once the run is to stop, or once the calling worker has been
 * abandoned. Long loops must call it. */
MUST_CHECK status watchdog_check(void);
/* Whether a thread was left behind; the process must then end by _exit. */
bool watchdog_abandoned(void);

/* These three apply to the calling worker, and do nothing on other threads. Each of them shows that
 * the worker is alive. */
void watchdog_step(const char *format, ...) PRINTF_LIKE(1, 2); /* "choosing an algorithm" */
void watchdog_beat(void);
/* From now on, one call may take this long on top of the hang timeout. */
void watchdog_allow(double seconds);

/* Sleeps, but shows that the worker is alive, and returns early if watchdog_check fails. */
MUST_CHECK status watchdog_rest(double seconds);

typedef status worker_job(void *argument);

/* Runs one job on a worker and waits for it. If the worker is abandoned, the status is
 * STATUS_STOPPED, and the error names the step and `subject`, such as "cuda:1" or "CUDA driver".
 * `argument` must then stay valid until the process ends. */
MUST_CHECK status watchdog_call(const char *subject, const char *step, worker_job *job,
                                void *argument);

/* The parts of watchdog_call, for watching several workers at once. */
typedef struct worker worker;
typedef struct step_text {
    char text[160];
} step_text;

MUST_CHECK status worker_start(const char *subject, worker_job *job, void *argument,
                               worker **started);
step_text worker_step(worker *self);
/* Whether the worker is silent while the deadline is near. Others should then stop waiting for it,
 * and finish their own work. */
bool worker_is_stalled(worker *self);

/* What the thread that watches workers does meanwhile. All but `ended` may be left zero. */
typedef struct supervisor {
    void *context; /* given to the three functions */
    /* A worker has ended, with the reason for a failure in error_text(). If it was `abandoned`, its
     * thread may still be using its argument. */
    void (*ended)(void *context, size_t index, status outcome, bool abandoned);
    /* Called before each look at the workers. It may take one out of the list, by writing NULL in
     * its place. If it returns false, all that are still at work are abandoned. */
    bool (*before_poll)(void *context);
    /* Called after each look that found some still at work. */
    void (*before_sleep)(void *context);
    double tick_seconds; /* the longest sleep between two looks; by default a tenth of a second */
    gate *news;          /* ends a sleep early; by default, the end of any worker does */
} supervisor;

/* From now on, whenever the calling thread watches workers, it calls `chore` before each sleep. */
void watchdog_set_chore(void (*chore)(void *context), void *context);
/* The one loop that watches workers. It abandons a worker that is silent for too long, or that does
 * not end soon after the run is stopped. Each worker that ends or is abandoned is replaced by NULL
 * in the list, and the loop returns when the list holds nothing else. */
void workers_supervise(worker **workers, size_t count, const supervisor *by);
