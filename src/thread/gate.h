/* Lets a thread sleep until another has news or until a time has passed. Every wait with a time
 * limit uses it. A waiter reads the gate's round, looks at what it is waiting for, and then waits
 * for a later round, so that news which comes in between is never missed. */
#pragma once

#include <stdatomic.h>

/* Two cache lines, since processors fetch them in pairs. */
enum { CACHE_PADDING = 128 };

/* Starts zeroed, and needs no clean-up. The padding keeps other writes off its cache line. */
typedef struct gate {
    char before[CACHE_PADDING];
    atomic_uint round;
    atomic_int sleepers;
    char after[CACHE_PADDING];
} gate;

static inline unsigned gate_round(gate *self) {
    return atomic_load(&self->round);
}

/* Begins the next round, and wakes all who wait. It makes no system call unless someone sleeps. */
void gate_open(gate *self);
/* Sleeps until round `seen` is over, `seconds` have passed on the monotonic clock, or this thread
 * has handled a signal. `seconds` may be INFINITY. The caller then looks again. */
void gate_sleep(gate *self, unsigned seen, double seconds);
/* Returns only when round `seen` is over. It spins for a millisecond before it sleeps, so it suits
 * threads that have a core each and must go on at once. */
void gate_await(gate *self, unsigned seen);
