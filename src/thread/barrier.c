#include "thread/barrier.h"

#include "base/clock.h"
#include "thread/backoff.h"

#include <stdbool.h>

/* Whether the caller came last, and so has let the others go. */
static bool arrive(barrier *self) {
    if (atomic_fetch_add(&self->arrived, 1) + 1 < self->size)
        return false;
    atomic_store_explicit(&self->arrived, 0, memory_order_relaxed);
    gate_open(&self->released);
    return true;
}

void barrier_arrive(barrier *self) {
    arrive(self);
}

void barrier_wait(barrier *self) {
    unsigned seen = gate_round(&self->released);
    if (self->size > 1 && !arrive(self))
        gate_await(&self->released, seen);
}

status barrier_wait_checking(barrier *self, barrier_check *check, void *context) {
    unsigned seen = gate_round(&self->released);
    arrive(self);
    status outcome = STATUS_OK;
    for (double since = clock_now(); outcome == STATUS_OK && gate_round(&self->released) == seen;) {
        backoff_pause(BACKOFF_USUAL, since);
        outcome = check(context);
    }
    return outcome;
}
