#include "fabric/job/rank_threads.h"

#include "base/clock.h"
#include "thread/lock.h"
#include "thread/stop.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#define TICK_SECONDS 0.02
/* After an alarm, busy threads get ALARMED_SECONDS to finish. When the run is stopping they get
 * only STOPPING_SECONDS, because several such waits must fit in the watchdog's grace period.
 * Otherwise it would abandon the case and lose the alarm's reason. */
#define STOPPING_SECONDS 0.1
#define ALARMED_SECONDS 5.0

typedef struct rank_thread {
    rank_threads *owner;
    rank_slot *slot;
    worker *worker; /* NULL once it has ended or was left behind */
    sem_t has_task;
    rank_task *task; /* NULL ends the thread */
    bool together;
    status_keeper outcome; /* only the thread may touch it while `busy` */
    atomic_bool busy;
    bool hung;
} rank_thread;

struct rank_threads {
    rank_status *statuses;
    int count;
    rank_thread *threads;
    gate task_ended;
    void (*chore)(void);
    bool intact;
};

void rank_slot_work(const rank_slot *self, const char *step) {
    watchdog_step("%s", step);
    watchdog_allow(self->allowance);
    rank_status_report(self->statuses, self->rank, false, step);
}

void rank_slot_wait(const rank_slot *self, const char *step) {
    watchdog_allow(INFINITY);
    watchdog_step("%s", step);
    rank_status_report(self->statuses, self->rank, true, step);
}

static void rank_thread_do(rank_thread *self) {
    const rank_slot *own = self->slot;
    status outcome = self->task(self->slot);
    status_keep(&self->outcome, outcome);
    if (self->together && outcome != STATUS_OK && outcome != STATUS_STOPPED)
        rank_status_raise(own->statuses, own->rank, "%s: %s",
                          rank_status_name(own->statuses, own->rank).text, error_text());
    rank_slot_wait(own, "waiting for the other ranks");
}

static status rank_thread_serve(void *argument) {
    rank_thread *self = argument;
    watchdog_allow(INFINITY);
    for (;;) {
        semaphore_take(&self->has_task);
        if (!self->task)
            return STATUS_OK;
        rank_thread_do(self);
        self->busy = false;
        gate_open(&self->owner->task_ended);
    }
}

status rank_threads_create(rank_slot *const *slots, int count, void (*chore)(void),
                           rank_threads **created) {
    rank_threads *self = *created = xmalloc(sizeof *self);
    *self = (rank_threads){.statuses = slots[0]->statuses, .chore = chore, .intact = true};
    self->threads = xcalloc((size_t)count, sizeof *self->threads);
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && self->count < count) {
        rank_thread *next = &self->threads[self->count];
        next->owner = self;
        next->slot = slots[self->count++];
        require_zero(sem_init(&next->has_task, 0, 0), "sem_init");
        outcome = worker_start(rank_status_name(self->statuses, next->slot->rank).text,
                               rank_thread_serve, next, &next->worker);
    }
    return outcome;
}

static void rank_threads_assign(rank_threads *self, rank_task *task, bool together) {
    for (rank_thread *each = self->threads; each < self->threads + self->count; each++) {
        if (!each->worker)
            continue;
        each->task = task;
        each->together = together;
        each->outcome.first = STATUS_OK;
        each->busy = true;
        semaphore_give(&each->has_task);
    }
}

/* The state of one wait for the threads to finish their task. */
typedef struct task_wait {
    rank_threads *owner;
    worker **busy;      /* by thread; NULL for one that has finished */
    double no_alarm_at; /* when the alarm was last seen not to be raised */
} task_wait;

/* Whether the threads that are still busy may have more time. */
static bool task_wait_review(void *context) {
    task_wait *wait = context;
    const rank_threads *self = wait->owner;
    watchdog_beat();
    self->chore();
    bool no_alarm = rank_status_review(self->statuses) == STATUS_OK;
    if (no_alarm)
        wait->no_alarm_at = clock_now();
    double limit = stop_reason() || !self->intact ? STOPPING_SECONDS
                                                  : fmin(ALARMED_SECONDS, watchdog_hang_timeout());
    bool in_time = no_alarm || clock_now() - wait->no_alarm_at <= limit;
    for (int i = 0; i < self->count; i++)
        if (!self->threads[i].busy)
            wait->busy[i] = NULL;
    return in_time;
}

static void task_wait_thread_ended(void *context, size_t index, status outcome, bool abandoned) {
    (void)outcome;
    rank_threads *self = ((task_wait *)context)->owner;
    rank_thread *ended = &self->threads[index];
    ended->hung = abandoned && !rank_status_raised(self->statuses) && !stop_reason();
    if (ended->hung)
        rank_status_raise(self->statuses, ended->slot->rank, "%s", error_text());
    ended->worker = NULL;
    self->intact = self->intact && !abandoned;
}

/* `news` ends a sleep early. If it is NULL, the end of any worker does. */
static void rank_threads_wait(rank_threads *self, gate *news) {
    size_t count = (size_t)self->count;
    task_wait wait = {self, xcalloc(count, sizeof *wait.busy), clock_now()};
    for (size_t i = 0; i < count; i++)
        wait.busy[i] = self->threads[i].worker;
    supervisor by = {
        .context = &wait,
        .ended = task_wait_thread_ended,
        .before_poll = task_wait_review,
        .tick_seconds = TICK_SECONDS,
        .news = news,
    };
    workers_supervise(wait.busy, count, &by);
    free(wait.busy);
    for (int i = 0; i < self->count; i++)
        rank_status_report(self->statuses, self->threads[i].slot->rank, false, "between steps");
}

static status rank_threads_run(rank_threads *self, rank_task *task, bool together) {
    status outcome = rank_status_check(self->statuses);
    if (outcome != STATUS_OK)
        return outcome;
    rank_threads_assign(self, task, together);
    rank_threads_wait(self, &self->task_ended);
    return rank_status_review(self->statuses);
}

status rank_threads_run_apart(rank_threads *self, rank_task *task) {
    return rank_threads_run(self, task, false);
}

status rank_threads_run_together(rank_threads *self, rank_task *task) {
    return rank_threads_run(self, task, true);
}

status rank_threads_outcome(const rank_threads *self, int index) {
    return status_kept(&self->threads[index].outcome);
}

status rank_threads_clean_up(rank_threads *self, rank_task *task) {
    rank_threads_assign(self, task, false);
    rank_threads_wait(self, &self->task_ended);
    for (int i = 0; i < self->count; i++)
        if (self->threads[i].worker && rank_threads_outcome(self, i) != STATUS_OK)
            return fail(STATUS_FAILED, "%s: %s",
                        rank_status_name(self->statuses, self->threads[i].slot->rank).text,
                        error_text());
    return self->intact ? STATUS_OK : rank_status_review(self->statuses);
}

void rank_threads_mark_if_hung(const rank_threads *self, int index, device *used) {
    const rank_status_alarm *alarm = rank_status_raised(self->statuses);
    if (!alarm || index >= self->count || used->fault)
        return;
    const rank_thread *thread = &self->threads[index];
    bool is_unresponsive = alarm->culprit == thread->slot->rank &&
                           rank_status_read(self->statuses, alarm->culprit).unresponsive;
    if (thread->hung || is_unresponsive)
        used->fault = xstrdup(alarm->reason);
}

bool rank_threads_are_intact(const rank_threads *self) {
    return self->intact;
}

bool rank_threads_destroy(rank_threads *self) {
    if (!self)
        return true;
    rank_threads_assign(self, NULL, false);
    rank_threads_wait(self, NULL); /* no task ends now, but the workers do */
    if (!self->intact)
        return false;
    for (int i = 0; i < self->count; i++)
        require_zero(sem_destroy(&self->threads[i].has_task), "sem_destroy");
    free(self->threads);
    free(self);
    return true;
}
