#include "gemm/engines/native/shared_sweep.h"

#include <sched.h>

enum {
    NEIGHBOURS = 4,     /* A group of threads this small is likely to share a last-level cache. */
    HELPER_DIVISOR = 4, /* A helper takes a quarter of the remaining rows, from their end. */
};

/* Claims rows of whichever sweep is current at that moment. The sweep cannot end until they are
 * done, so a helper may read `work` only after a successful claim. */
static span rows_claim(shared_sweep *self, bool owner) {
    uint64_t seen = atomic_load(&self->unclaimed);
    for (;;) {
        uint64_t first = (uint32_t)seen, end = seen >> 32;
        if (first == end)
            return (span){first, end};
        uint64_t count = owner ? 1 : size_divide_up(end - first, HELPER_DIVISOR);
        if (atomic_compare_exchange_weak(&self->unclaimed, &seen,
                                         owner ? seen + count : seen - (count << 32)))
            return owner ? (span){first, first + count} : (span){end - count, end};
    }
}

void shared_sweep_run(shared_sweep *self, const sweep *work) {
    size_t left = size_divide_up(work->rows, TILE_ROWS);
    self->work = *work;
    atomic_store(&self->helped, 0);
    atomic_store(&self->busy, true);
    atomic_store(&self->unclaimed, (uint64_t)left << 32);
    for (span rows; rows = rows_claim(self, true), rows.first < rows.end; left--)
        sweep_run(work, rows);
    while (atomic_load(&self->helped) < left)
        (void)sched_yield();
}

static void neighbour_help(shared_sweep *other) {
    for (span rows; rows = rows_claim(other, false), rows.first < rows.end;) {
        sweep work = other->work;
        sweep_run(&work, rows);
        atomic_fetch_add(&other->helped, rows.end - rows.first);
    }
}

void shared_sweep_help(shared_sweep *all, int thread_index, int thread_count) {
    atomic_store(&all[thread_index].busy, false);
    for (bool busy = true; busy;) {
        busy = false;
        for (int flip = 1; flip < NEIGHBOURS; flip++) {
            int other = thread_index ^ flip;
            if (other < thread_count && atomic_load(&all[other].busy)) {
                neighbour_help(&all[other]);
                busy = true;
            }
        }
        if (busy)
            (void)sched_yield();
    }
}
