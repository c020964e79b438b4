#include "thread/watchdog.h"

#include "base/clock.h"
#include "base/units.h"
#include "thread/lock.h"
#include "thread/stop.h"
#include "thread/thread.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define TICK_SECONDS 0.1
#define GRACE_SECONDS 0.5 /* for a worker to notice a stop, or to gather evidence after one */
#define SUSPENDED_SECONDS 2.0

struct worker {
    char subject[64];
    worker_job *job;
    void *argument;
    pthread_t thread;
    step_text step; /* under the lock */
    _Atomic double last_beat, allowance;
    double started, last_poll;
    /* Only the supervisor uses these: the last beat that it saw, and how long it has watched
     * since. */
    double beat_seen, silence;
    status_keeper outcome; /* only the worker may touch it until `ended` */
    atomic_bool ended, given_up;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for every worker's step */
static gate endings;                                     /* opened whenever a worker ends */
static double patience = INFINITY;
static atomic_bool left_behind;
static _Thread_local worker *current;
static _Thread_local void (*own_chore)(void *context);
static _Thread_local void *own_chore_context;

status watchdog_start(double deadline, double hang_timeout) {
    patience = hang_timeout;
    return stop_arm(deadline);
}

double watchdog_hang_timeout(void) {
    return patience;
}

static status fail_stopped(worker *self) {
    if (!self)
        return fail(STATUS_STOPPED, "%s", stop_reason());
    return fail(STATUS_STOPPED, "%s while %s was %s", stop_reason(), self->subject,
                worker_step(self).text);
}

status watchdog_check(void) {
    if (current && current->given_up)
        return fail(STATUS_STOPPED, "given up by the watchdog");
    return stop_reason() ? fail_stopped(current) : STATUS_OK;
}

bool watchdog_abandoned(void) {
    return left_behind;
}

void watchdog_beat(void) {
    if (current)
        current->last_beat = clock_now();
}

void watchdog_step(const char *format, ...) {
    if (!current)
        return;
    va_list arguments;
    va_start(arguments, format);
    lock_take(&lock);
    vsnprintf(current->step.text, sizeof current->step.text, format, arguments);
    lock_drop(&lock);
    va_end(arguments);
    watchdog_beat();
}

void watchdog_allow(double seconds) {
    watchdog_beat();
    if (current)
        current->allowance = seconds;
}

status watchdog_rest(double seconds) {
    double end = clock_now() + seconds;
    status outcome;
    while ((outcome = watchdog_check()) == STATUS_OK && clock_now() < end) {
        clock_sleep(fmin(TICK_SECONDS, end - clock_now()));
        watchdog_beat();
    }
    return outcome;
}

static void *work(void *argument) {
    current = argument;
    status_keep(&current->outcome, current->job(current->argument));
    current->ended = true;
    gate_open(&endings);
    return NULL;
}

static status start_at_step(const char *subject, const char *step, worker_job *job, void *argument,
                            worker **started) {
    worker *self = xcalloc(1, sizeof *self);
    snprintf(self->subject, sizeof self->subject, "%s", subject);
    snprintf(self->step.text, sizeof self->step.text, "%s", step);
    self->job = job;
    self->argument = argument;
    self->last_beat = self->started = self->last_poll = clock_now();
    status outcome = thread_start(&self->thread, subject, work, self);
    if (outcome != STATUS_OK) {
        free(self);
        return outcome;
    }
    *started = self;
    return STATUS_OK;
}

status worker_start(const char *subject, worker_job *job, void *argument, worker **started) {
    return start_at_step(subject, "starting", job, argument, started);
}

step_text worker_step(worker *self) {
    lock_take(&lock);
    step_text step = self->step;
    lock_drop(&lock);
    return step;
}

bool worker_is_stalled(worker *self) {
    double margin = fmin(10, stop_seconds_allowed() / 2);
    return stop_seconds_left() < margin && clock_now() - self->last_beat > margin / 2;
}

/* A long gap between two looks may mean that the whole process was suspended, so the gap does not
 * count as silence. The silence before it still counts, because a slow disk causes such gaps all
 * through a burn. */
static double watch_silence(worker *self, double now) {
    double gap = now - self->last_poll, beat = self->last_beat;
    double watched = gap > SUSPENDED_SECONDS ? 0 : gap;
    self->silence = beat == self->beat_seen ? self->silence + watched : fmin(watched, now - beat);
    self->beat_seen = beat;
    self->last_poll = now;
    return self->silence;
}

/* Returns false while the worker is at work. Otherwise it has ended or is left behind, and this
 * sets its outcome. */
static bool worker_poll(worker *self, bool out_of_patience, status *outcome, bool *abandoned) {
    if (self->ended) {
        thread_join(self->thread);
        *outcome = status_kept(&self->outcome);
        *abandoned = false;
        free(self);
        return true;
    }
    double now = clock_now();
    double silence = watch_silence(self, now);
    if (stop_reason() && now - fmax(stop_time(), self->started) > GRACE_SECONDS)
        *outcome = fail_stopped(self);
    else if (silence > patience + self->allowance)
        *outcome = fail(STATUS_STOPPED, "%s hung: no answer for %s while %s", self->subject,
                        format_seconds(silence).text, worker_step(self).text);
    else if (out_of_patience)
        *outcome = fail(STATUS_STOPPED, "%s was left behind while %s", self->subject,
                        worker_step(self).text);
    else
        return false;
    thread_detach(self->thread);
    self->given_up = left_behind = *abandoned = true;
    return true;
}

/* Whether any is still at work. */
static bool workers_poll(worker **workers, size_t count, const supervisor *by) {
    bool out_of_patience = by->before_poll && !by->before_poll(by->context), running = false;
    for (size_t i = 0; i < count; i++) {
        status outcome;
        bool abandoned;
        if (workers[i] && worker_poll(workers[i], out_of_patience, &outcome, &abandoned)) {
            workers[i] = NULL;
            by->ended(by->context, i, outcome, abandoned);
        }
        running = running || workers[i];
    }
    return running;
}

void watchdog_set_chore(void (*chore)(void *context), void *context) {
    own_chore = chore;
    own_chore_context = context;
}

void workers_supervise(worker **workers, size_t count, const supervisor *by) {
    gate *news = by->news ? by->news : &endings;
    for (;;) {
        unsigned seen = gate_round(news);
        if (!workers_poll(workers, count, by))
            return;
        if (by->before_sleep)
            by->before_sleep(by->context);
        if (own_chore)
            own_chore(own_chore_context);
        gate_sleep(news, seen, by->tick_seconds > 0 ? by->tick_seconds : TICK_SECONDS);
    }
}

static void keep_outcome(void *kept, size_t index, status outcome, bool abandoned) {
    (void)index, (void)abandoned;
    *(status *)kept = outcome;
}

status watchdog_call(const char *subject, const char *step, worker_job *job, void *argument) {
    worker *self;
    status outcome = start_at_step(subject, step, job, argument, &self);
    if (outcome == STATUS_OK)
        workers_supervise(&self, 1, &(supervisor){.context = &outcome, .ended = keep_outcome});
    return outcome; // NOLINT(clang-analyzer-unix.Malloc): a thread left behind keeps its worker
}
