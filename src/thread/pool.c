#include "thread/pool.h"

#include "base/alloc.h"
#include "thread/barrier.h"
#include "thread/thread.h"
#include "thread/topology.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct pool_thread {
    thread_pool *pool;
    int thread_index;
    pthread_t thread;
} pool_thread;

struct thread_pool {
    int thread_count, started;
    int pinned_cores; /* 0 if the threads float */
    int home_cpu;     /* where the creator was last put */
    pool_thread *threads;
    pool_job *job; /* NULL ends the other threads */
    void *argument;
    gate start;
    barrier meeting;
};

void pool_barrier(thread_pool *self) {
    barrier_wait(&self->meeting);
}

static void *pool_thread_main(void *argument) {
    const pool_thread *me = argument;
    thread_pool *self = me->pool;
    if (self->pinned_cores)
        topology_bind_thread_core(me->thread_index % self->pinned_cores);
    for (unsigned jobs = 0;; jobs++) {
        gate_await(&self->start, jobs);
        if (!self->job)
            return NULL;
        self->job(self->argument, me->thread_index, self->thread_count);
        barrier_arrive(&self->meeting);
    }
}

status pool_create(int thread_count, thread_pool **created) {
    if (thread_count < 1)
        return fail(STATUS_USAGE, "cannot work with %d threads", thread_count);
    thread_pool *self = xcalloc(1, sizeof *self);
    self->thread_count = self->meeting.size = thread_count;
    self->home_cpu = -1;
    self->threads = xcalloc((size_t)thread_count, sizeof *self->threads);
    /* Only a pool that loads every core alike is pinned. Smaller ones would all choose the first
     * cores, and leave the rest idle. */
    int cores = thread_count > 1 ? topology_thread_cores() : 1;
    self->pinned_cores = cores > 1 && thread_count % cores == 0 ? cores : 0;

    for (; self->started < thread_count - 1; self->started++) {
        pool_thread *next = &self->threads[self->started];
        *next = (pool_thread){.pool = self, .thread_index = self->started + 1};
        char purpose[48];
        snprintf(purpose, sizeof purpose, "worker %d of %d", next->thread_index + 1, thread_count);
        status outcome = thread_start(&next->thread, purpose, pool_thread_main, next);
        if (outcome != STATUS_OK) {
            pool_destroy(self);
            return outcome;
        }
    }
    *created = self;
    return STATUS_OK;
}

int pool_size(const thread_pool *self) {
    return self->thread_count;
}

/* Binding the creator for each job would cost two system calls. It is moved to the core that the
 * other threads leave free, where the scheduler has no reason to disturb it. */
static void pool_go_home(thread_pool *self) {
    if (!self->pinned_cores || sched_getcpu() == self->home_cpu)
        return;
    topology_visit_thread_core(0);
    self->home_cpu = sched_getcpu();
}

void pool_run(thread_pool *self, pool_job *job, void *argument) {
    pool_go_home(self);
    self->job = job;
    self->argument = argument;
    gate_open(&self->start);
    job(argument, 0, self->thread_count);
    pool_barrier(self);
}

void pool_destroy(thread_pool *self) {
    if (!self)
        return;
    self->job = NULL;
    gate_open(&self->start);
    for (int i = 0; i < self->started; i++)
        thread_join(self->threads[i].thread);
    free(self->threads);
    free(self);
}
