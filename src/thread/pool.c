#include "thread/pool.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/host/topology.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Long enough to bridge back-to-back jobs, since waking a core costs tens of microseconds. */
static const double SPIN_SECONDS = 1e-3;
enum { SPINS_PER_YIELD = 256, CACHE_LINE = 128 };

/* A number that threads wait to see change. The padding keeps other writes off its line. */
typedef struct gate {
    char before[CACHE_LINE];
    atomic_uint round;
    atomic_int sleepers;
    char after[CACHE_LINE];
} gate;

typedef struct worker {
    team *team;
    int member;
    pthread_t thread;
} worker;

struct team {
    int members, started;
    int pinned_cores; /* 0 if the threads float */
    int home_cpu;     /* where the creator was last put */
    worker *workers;
    team_job *job; /* NULL ends the workers */
    void *argument;
    gate start;
    atomic_int arrived;
    gate barrier;
};

static void cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Yielding lets a member that shares this CPU do the work that we are waiting for. */
static bool gate_spin(gate *self, unsigned seen) {
    double deadline = clock_now() + SPIN_SECONDS;
    do {
        for (int spin = 0; spin < SPINS_PER_YIELD; spin++) {
            if (atomic_load_explicit(&self->round, memory_order_acquire) != seen)
                return true;
            cpu_relax();
        }
    } while (sched_yield() == 0 && clock_now() < deadline);
    return false;
}

static void gate_wait(gate *self, unsigned seen) {
    if (gate_spin(self, seen))
        return;
    atomic_fetch_add(&self->sleepers, 1);
    while (atomic_load(&self->round) == seen) /* however the wait ends, look again */
        (void)syscall(SYS_futex, &self->round, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    atomic_fetch_sub(&self->sleepers, 1);
}

static void gate_open(gate *self) {
    atomic_fetch_add(&self->round, 1);
    if (atomic_load(&self->sleepers))
        require_zero(syscall(SYS_futex, &self->round, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0) <
                         0,
                     "futex");
}

/* Whether the caller came last, and so has let the others go. */
static bool team_arrive(team *self) {
    if (atomic_fetch_add(&self->arrived, 1) + 1 < self->members)
        return false;
    atomic_store_explicit(&self->arrived, 0, memory_order_relaxed);
    gate_open(&self->barrier);
    return true;
}

void team_barrier(team *self) {
    unsigned seen = atomic_load(&self->barrier.round);
    if (self->members > 1 && !team_arrive(self))
        gate_wait(&self->barrier, seen);
}

static void *worker_main(void *argument) {
    const worker *me = argument;
    team *self = me->team;
    if (self->pinned_cores)
        topology_bind_thread_core(me->member % self->pinned_cores);
    for (unsigned jobs = 0;; jobs++) {
        gate_wait(&self->start, jobs);
        if (!self->job)
            return NULL;
        self->job(self->argument, me->member, self->members);
        team_arrive(self);
    }
}

status team_create(int members, team **created) {
    if (members < 1)
        return fail(STATUS_USAGE, "cannot work with %d threads", members);
    team *self = xcalloc(1, sizeof *self);
    self->members = members;
    self->home_cpu = -1;
    self->workers = xcalloc((size_t)members, sizeof *self->workers);
    /* Only a team that loads every core alike is pinned. Smaller ones would all choose the first
     * cores, and leave the rest idle. */
    int cores = members > 1 ? topology_thread_cores() : 1;
    self->pinned_cores = cores > 1 && members % cores == 0 ? cores : 0;

    for (; self->started < members - 1; self->started++) {
        worker *next = &self->workers[self->started];
        *next = (worker){.team = self, .member = self->started + 1};
        int code = pthread_create(&next->thread, NULL, worker_main, next);
        if (code != 0) {
            int number = next->member + 1;
            team_destroy(self);
            return fail(STATUS_FAILED, "cannot start thread %d of %d: %s", number, members,
                        strerror(code));
        }
    }
    *created = self;
    return STATUS_OK;
}

int team_size(const team *self) {
    return self->members;
}

/* Binding the creator for each job would cost two system calls. It is moved to the core that the
 * workers leave free, where the scheduler has no reason to disturb it. */
static void team_go_home(team *self) {
    if (!self->pinned_cores || sched_getcpu() == self->home_cpu)
        return;
    topology_visit_thread_core(0);
    self->home_cpu = sched_getcpu();
}

void team_run(team *self, team_job *job, void *argument) {
    team_go_home(self);
    self->job = job;
    self->argument = argument;
    gate_open(&self->start);
    job(argument, 0, self->members);
    team_barrier(self);
}

void team_destroy(team *self) {
    if (!self)
        return;
    self->job = NULL;
    gate_open(&self->start);
    for (int i = 0; i < self->started; i++)
        require_zero(pthread_join(self->workers[i].thread, NULL), "pthread_join");
    free(self->workers);
    free(self);
}
