#include "fabric/job/rank_threads.h"

#include "base/clock.h"
#include "thread/lock.h"
#include "thread/watchdog.h"

#include <errno.h>
#include <math.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TICK_NANOSECONDS 20000000L
/* How long members get after an alarm. When the run is stopping, several such waits must fit in the
 * watchdog's grace, or it would give up the case and lose the alarm's reason. */
#define STOPPING_SECONDS 0.1
#define ALARMED_SECONDS 5.0

typedef struct hand {
    crew *crew;
    seat *seat;
    worker *worker; /* NULL once it has ended or was left behind */
    sem_t orders;
    crew_task *task; /* NULL ends the thread */
    bool together;
    status_keeper outcome; /* the thread's while `busy` */
    atomic_bool busy;
    bool hung;
} hand;

struct crew {
    roll *roll;
    int count;
    hand *hands;
    sem_t endings;
    bool whole;
};

void seat_work(const seat *self, const char *step) {
    watchdog_step("%s", step);
    watchdog_allow(self->allowance);
    roll_report(self->roll, self->rank, false, step);
}

void seat_wait(const seat *self, const char *step) {
    watchdog_allow(INFINITY);
    watchdog_step("%s", step);
    roll_report(self->roll, self->rank, true, step);
}

static void hand_do(hand *self) {
    const seat *own = self->seat;
    status outcome = self->task(self->seat);
    status_keep(&self->outcome, outcome);
    if (self->together && outcome != STATUS_OK && outcome != STATUS_STOPPED)
        roll_raise(own->roll, own->rank, "%s: %s", roll_name(own->roll, own->rank).text,
                   error_text());
    seat_wait(own, "waiting for the other ranks");
}

static status hand_serve(void *argument) {
    hand *self = argument;
    watchdog_allow(INFINITY);
    for (;;) {
        while (sem_wait(&self->orders) != 0)
            require_zero(errno != EINTR, "sem_wait");
        if (!self->task)
            return STATUS_OK;
        hand_do(self);
        self->busy = false;
        require_zero(sem_post(&self->crew->endings), "sem_post");
    }
}

status crew_create(seat *const *members, int count, crew **created) {
    crew *self = *created = xmalloc(sizeof *self);
    *self = (crew){.roll = members[0]->roll, .whole = true};
    self->hands = xcalloc((size_t)count, sizeof *self->hands);
    require_zero(sem_init(&self->endings, 0, 0), "sem_init");
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && self->count < count) {
        hand *next = &self->hands[self->count];
        next->crew = self;
        next->seat = members[self->count++];
        require_zero(sem_init(&next->orders, 0, 0), "sem_init");
        outcome = worker_start(roll_name(self->roll, next->seat->rank).text, hand_serve, next,
                               &next->worker);
    }
    return outcome;
}

static void crew_order(crew *self, crew_task *task, bool together) {
    for (hand *each = self->hands; each < self->hands + self->count; each++) {
        if (!each->worker)
            continue;
        each->task = task;
        each->together = together;
        each->outcome.first = STATUS_OK;
        each->busy = true;
        require_zero(sem_post(&each->orders), "sem_post");
    }
}

/* Whether it is still busy. One that is out of time is left behind. */
static bool hand_poll(hand *self, bool out_of_time) {
    if (!self->worker || !self->busy)
        return false;
    status outcome;
    bool abandoned = true;
    if (worker_poll(self->worker, &outcome, &abandoned)) {
        self->hung = abandoned && !roll_raised(self->crew->roll) && !watchdog_stop_reason();
        if (self->hung)
            roll_raise(self->crew->roll, self->seat->rank, "%s", error_text());
    } else if (out_of_time) {
        worker_abandon(self->worker);
    } else {
        return true;
    }
    self->worker = NULL;
    self->crew->whole = self->crew->whole && !abandoned;
    return false;
}

static void crew_pause(crew *self, long nanoseconds) {
    struct timespec until;
    require_zero(clock_gettime(CLOCK_REALTIME, &until), "clock_gettime");
    until.tv_nsec += nanoseconds;
    until.tv_sec += until.tv_nsec / 1000000000L;
    until.tv_nsec %= 1000000000L;
    if (sem_timedwait(&self->endings, &until) != 0)
        require_zero(errno != ETIMEDOUT && errno != EINTR, "sem_timedwait");
}

static void crew_wait(crew *self, long tick_nanoseconds) {
    for (double calm_at = clock_now();; crew_pause(self, tick_nanoseconds)) {
        watchdog_beat();
        if (roll_review(self->roll) == STATUS_OK)
            calm_at = clock_now();
        double patience = watchdog_stop_reason() || !self->whole
                              ? STOPPING_SECONDS
                              : fmin(ALARMED_SECONDS, watchdog_hang_timeout());
        bool out_of_time = clock_now() - calm_at > patience, busy = false;
        for (int i = 0; i < self->count; i++)
            busy = hand_poll(&self->hands[i], out_of_time) || busy;
        if (!busy)
            break;
    }
    for (int i = 0; i < self->count; i++)
        roll_report(self->roll, self->hands[i].seat->rank, false, "between steps");
}

static status crew_run(crew *self, crew_task *task, bool together) {
    status outcome = roll_check(self->roll);
    if (outcome != STATUS_OK)
        return outcome;
    crew_order(self, task, together);
    crew_wait(self, TICK_NANOSECONDS);
    return roll_review(self->roll);
}

status crew_run_apart(crew *self, crew_task *task) {
    return crew_run(self, task, false);
}

status crew_run_together(crew *self, crew_task *task) {
    return crew_run(self, task, true);
}

status crew_outcome(const crew *self, int index) {
    return status_kept(&self->hands[index].outcome);
}

status crew_clean_up(crew *self, crew_task *task) {
    crew_order(self, task, false);
    crew_wait(self, TICK_NANOSECONDS);
    for (int i = 0; i < self->count; i++)
        if (self->hands[i].worker && crew_outcome(self, i) != STATUS_OK)
            return fail(STATUS_FAILED, "%s: %s",
                        roll_name(self->roll, self->hands[i].seat->rank).text, error_text());
    return self->whole ? STATUS_OK : roll_review(self->roll);
}

bool crew_member_hung(const crew *self, int index) {
    return index < self->count && self->hands[index].hung;
}

bool crew_is_whole(const crew *self) {
    return self->whole;
}

bool crew_dismiss(crew *self) {
    if (!self)
        return true;
    crew_order(self, NULL, false);
    crew_wait(self, TICK_NANOSECONDS / 40); /* a thread's end posts nothing here */
    if (!self->whole)
        return false;
    for (int i = 0; i < self->count; i++)
        require_zero(sem_destroy(&self->hands[i].orders), "sem_destroy");
    require_zero(sem_destroy(&self->endings), "sem_destroy");
    free(self->hands);
    free(self);
    return true;
}
