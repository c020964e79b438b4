#include "device/health_poller.h"

#include "base/alloc.h"
#include "thread/lock.h"
#include "thread/thread.h"

#define POLL_SECONDS 1.0

static void poll_once(health_poller *self, bool with_counters) {
    json_t *report = health_poll(self->watch, with_counters);
    lock_take(&self->lock);
    json_decref(self->latest);
    self->latest = report;
    lock_drop(&self->lock);
}

/* The events are published before the counters are read, because a GPU that has just raised an Xid
 * is the likeliest to block a query. */
static void *poll_until_stopped(void *argument) {
    health_poller *self = argument;
    for (;;) {
        unsigned seen = gate_round(&self->stop);
        if (!self->is_stopping)
            gate_sleep(&self->stop, seen, POLL_SECONDS);
        if (self->is_stopping)
            return NULL;
        poll_once(self, false);
        poll_once(self, true);
    }
}

status health_poller_start(health_poller *self, const device *subject) {
    self->watch = health_start(subject);
    if (!self->watch)
        return STATUS_OK;
    status outcome = thread_start(&self->thread, "the GPU's health", poll_until_stopped, self);
    self->is_running = outcome == STATUS_OK;
    return outcome;
}

json_t *health_poller_stop(health_poller *self) {
    self->is_stopping = true;
    gate_open(&self->stop);
    if (self->is_running) {
        thread_join(self->thread);
        self->is_running = false;
        poll_once(self, false); /* An Xid of the last second counts even if the next call hangs. */
    }
    return self->watch ? health_stop(self->watch) : NULL;
}

json_t *health_poller_latest(health_poller *self) {
    lock_take(&self->lock);
    json_t *copy = json_deep_copy(self->latest);
    lock_drop(&self->lock);
    return copy;
}

void health_poller_clear(health_poller *self) {
    json_decref(self->latest);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
}
