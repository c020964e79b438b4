#include "fabric/collective/cpu_endpoint.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "thread/lock.h"
#include "thread/thread.h"

#include <stdlib.h>

/* With this many overlapped collectives unfinished, the next one waits for the oldest. */
enum { MOST_UNFINISHED = 64 };

typedef struct cpu_endpoint {
    endpoint base;
    blocking_all_reduce *all_reduce;
    double started, ready, reduced; /* moments of the newest iteration, by clock_now */

    /* The rest is for overlapped collectives. */
    bool threaded;
    pthread_t thread;
    sem_t asked, done;
    /* This is a ring, in which a buffer without data ends the thread. */
    collective_buffer queue[MOST_UNFINISHED + 1];
    size_t queued, unfinished;
    status_keeper outcome; /* it belongs to the second thread while any collective is unfinished */
} cpu_endpoint;

static void *serve_queue(void *argument) {
    cpu_endpoint *self = argument;
    for (size_t taken = 0;; taken++) {
        semaphore_take(&self->asked);
        collective_buffer next = self->queue[taken % COUNT_OF(self->queue)];
        if (!next.data)
            return NULL;
        if (self->outcome.first == STATUS_OK)
            status_keep(&self->outcome, self->all_reduce(&self->base, next));
        semaphore_give(&self->done);
    }
}

static void enqueue(cpu_endpoint *self, collective_buffer next) {
    self->queue[self->queued++ % COUNT_OF(self->queue)] = next;
    semaphore_give(&self->asked);
}

static void finish_oldest(cpu_endpoint *self) {
    rank_slot_wait(self->base.slot, STEP_REDUCING);
    semaphore_take(&self->done);
    self->unfinished--;
}

status cpu_endpoint_open(const endpoint *form, blocking_all_reduce *all_reduce, endpoint **opened) {
    cpu_endpoint *self = xcalloc(1, sizeof *self);
    self->base = *form;
    self->all_reduce = all_reduce;
    *opened = &self->base;
    require_zero(sem_init(&self->asked, 0, 0) || sem_init(&self->done, 0, 0), "sem_init");
    if (!form->shared->overlapped)
        return STATUS_OK;
    status outcome = thread_start(&self->thread, "overlapped sums", serve_queue, self);
    self->threaded = outcome == STATUS_OK;
    return outcome;
}

status cpu_endpoint_begin(endpoint *self) {
    ((cpu_endpoint *)self)->started = clock_now();
    return rank_status_check(self->slot->statuses);
}

status cpu_endpoint_all_reduce(endpoint *self, collective_buffer buffer) {
    cpu_endpoint *own = (cpu_endpoint *)self;
    own->ready = clock_now();
    if (!own->threaded) {
        rank_slot_wait(self->slot, STEP_REDUCING);
        return own->all_reduce(self, buffer);
    }
    if (own->unfinished == MOST_UNFINISHED)
        finish_oldest(own);
    enqueue(own, buffer);
    own->unfinished++;
    return STATUS_OK;
}

status cpu_endpoint_end(endpoint *self) {
    cpu_endpoint *own = (cpu_endpoint *)self;
    while (own->unfinished > 0)
        finish_oldest(own);
    own->reduced = clock_now();
    return status_kept(&own->outcome);
}

status cpu_endpoint_wait(endpoint *self, iteration_times *newest) {
    const cpu_endpoint *own = (cpu_endpoint *)self;
    *newest = (iteration_times){own->ready - own->started, own->reduced - own->ready};
    return STATUS_OK;
}

/* The ranks meet again at the end. Otherwise the first to finish would start to check its data, and
 * take memory bandwidth or a core from those that are still being timed. */
status cpu_endpoint_time(const endpoint *self, blocking_batch *run, const collective_batch *meeting,
                         const collective_batch *batch, double *seconds) {
    rank_slot_wait(self->slot, operation_facts_of(batch->op)->step);
    status outcome = run(self, meeting);
    double started = clock_now();
    if (outcome == STATUS_OK)
        outcome = run(self, batch);
    *seconds = clock_now() - started;
    return outcome == STATUS_OK ? run(self, meeting) : outcome;
}

status cpu_endpoint_close(endpoint *self) {
    cpu_endpoint *own = (cpu_endpoint *)self;
    if (own->threaded) {
        enqueue(own, (collective_buffer){0});
        thread_join(own->thread);
    }
    require_zero(sem_destroy(&own->done) || sem_destroy(&own->asked), "sem_destroy");
    free(own);
    return STATUS_OK;
}
