#include "thread/gate.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Long enough to bridge back-to-back jobs, since waking a core costs tens of microseconds. */
static const double SPIN_SECONDS = 1e-3;
enum { SPINS_PER_YIELD = 256 };

void gate_open(gate *self) {
    atomic_fetch_add(&self->round, 1);
    if (!atomic_load(&self->sleepers))
        return;
    long woken = syscall(SYS_futex, &self->round, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    require_zero(woken < 0, "futex");
}

/* The kernel measures this timeout on the monotonic clock, which setting the date does not move. */
void gate_sleep(gate *self, unsigned seen, double seconds) {
    if (!(seconds > 0))
        return;
    struct timespec timeout = clock_timespec(isinf(seconds) ? 0 : seconds);
    atomic_fetch_add(&self->sleepers, 1);
    if (gate_round(self) == seen) /* every way in which the call can end is a reason to return */
        (void)syscall(SYS_futex, &self->round, FUTEX_WAIT_PRIVATE, seen,
                      isinf(seconds) ? NULL : &timeout, NULL, 0);
    atomic_fetch_sub(&self->sleepers, 1);
}

static void cpu_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Yielding lets a thread that shares this CPU do the work that we are waiting for. */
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

void gate_await(gate *self, unsigned seen) {
    if (gate_spin(self, seen))
        return;
    while (gate_round(self) == seen)
        gate_sleep(self, seen, INFINITY);
}
