#include "fabric/collective/cpu_endpoint.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "sharding/split.h"
#include "thread/lock.h"
#include "thread/thread.h"

#include <stdlib.h>

typedef struct span {
    void *data; /* NULL ends the thread */
    size_t count;
} span;

typedef struct cpu_endpoint {
    endpoint base;
    host_sum *sum;
    double started, computed, reduced;

    bool threaded;
    pthread_t thread;
    sem_t asked, done;
    span queue[MOST_PANELS + 1];
    size_t put, owed;
    status_keeper outcome; /* the thread's while sums are owed */
} cpu_endpoint;

static void *sum_in_turn(void *argument) {
    cpu_endpoint *self = argument;
    for (size_t taken = 0;; taken++) {
        semaphore_take(&self->asked);
        span next = self->queue[taken % COUNT_OF(self->queue)];
        if (!next.data)
            return NULL;
        if (self->outcome.first == STATUS_OK)
            status_keep(&self->outcome, self->sum(&self->base, next.data, next.count));
        semaphore_give(&self->done);
    }
}

static void enqueue(cpu_endpoint *self, span next) {
    self->queue[self->put++ % COUNT_OF(self->queue)] = next;
    semaphore_give(&self->asked);
}

status cpu_endpoint_open(const endpoint *form, host_sum *sum, endpoint **opened) {
    cpu_endpoint *self = xcalloc(1, sizeof *self);
    self->base = *form;
    self->sum = sum;
    *opened = &self->base;
    require_zero(sem_init(&self->asked, 0, 0) || sem_init(&self->done, 0, 0), "sem_init");
    if (!form->shared->overlapped)
        return STATUS_OK;
    status outcome = thread_start(&self->thread, "overlapped sums", sum_in_turn, self);
    self->threaded = outcome == STATUS_OK;
    return outcome;
}

status cpu_endpoint_connect(endpoint *self) {
    (void)self;
    return STATUS_OK;
}

status cpu_endpoint_begin(endpoint *self) {
    ((cpu_endpoint *)self)->started = clock_now();
    return rank_status_check(self->slot->statuses);
}

status cpu_endpoint_sum(endpoint *self, void *data, size_t count) {
    cpu_endpoint *own = (cpu_endpoint *)self;
    own->computed = clock_now();
    if (!own->threaded) {
        rank_slot_wait(self->slot, STEP_REDUCING);
        return own->sum(self, data, count);
    }
    enqueue(own, (span){data, count});
    own->owed++;
    return STATUS_OK;
}

status cpu_endpoint_end(endpoint *self) {
    cpu_endpoint *own = (cpu_endpoint *)self;
    for (; own->owed > 0; own->owed--) {
        rank_slot_wait(self->slot, STEP_REDUCING);
        semaphore_take(&own->done);
    }
    own->reduced = clock_now();
    return status_kept(&own->outcome);
}

status cpu_endpoint_wait(endpoint *self, iteration_times *newest) {
    const cpu_endpoint *own = (cpu_endpoint *)self;
    *newest = (iteration_times){own->computed - own->started, own->reduced - own->computed};
    return STATUS_OK;
}

status cpu_endpoint_close(endpoint *self) {
    cpu_endpoint *own = (cpu_endpoint *)self;
    if (own->threaded) {
        enqueue(own, (span){0});
        thread_join(own->thread);
    }
    require_zero(sem_destroy(&own->done) || sem_destroy(&own->asked), "sem_destroy");
    free(own);
    return STATUS_OK;
}
