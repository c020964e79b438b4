#include "device/cpu/peak.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/cpu/peak_loops.h"
#include "thread/pool.h"
#include "thread/topology.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* The warm-up lets the clock settle under the load of every core. A slice takes about 0.1 ms: so
 * short that some escape every interruption, and still a thousand times the timer's step. */
static const double WARM_UP_SECONDS = 0.02, TIMED_SECONDS = 0.08;
enum { SLICE_ROUNDS = 25000, LEAST_SLICES = 16 };

typedef struct peak_trial {
    thread_pool *pool;
    peak_loop loop;
    double *best; /* each thread's shortest slice, in seconds */
} peak_trial;

static double slice_best(peak_loop loop, double seconds) {
    double best = INFINITY, now = clock_now(), deadline = now + seconds;
    for (int slices = 0; slices < LEAST_SLICES || now < deadline; slices++) {
        double start = now;
        loop.run(SLICE_ROUNDS);
        now = clock_now();
        best = fmin(best, now - start);
    }
    return best;
}

static void trial_run(void *argument, int thread_index, int thread_count) {
    (void)thread_count;
    peak_trial *trial = argument;
    pool_barrier(trial->pool);
    slice_best(trial->loop, WARM_UP_SECONDS);
    trial->best[thread_index] = slice_best(trial->loop, TIMED_SECONDS);
}

/* NaN if the timer is too coarse to see a slice. */
static double loop_gflops(thread_pool *pool, peak_loop loop) {
    peak_trial trial = {pool, loop, xcalloc((size_t)pool_size(pool), sizeof(double))};
    pool_run(pool, trial_run, &trial);
    double total = 0;
    for (int thread_index = 0; thread_index < pool_size(pool); thread_index++)
        total += (double)loop.operations * SLICE_ROUNDS / trial.best[thread_index] / 1e9;
    free(trial.best);
    return isfinite(total) ? total : NAN;
}

double cpu_peak_gflops(dtype type, int threads) {
    if (type == DTYPE_TF32 || type == DTYPE_FP8 || type == DTYPE_I32)
        return NAN;
    peak_loop loops[PEAK_LOOPS_MOST];
    int count = peak_loops_for(type, loops), cores = topology_thread_cores();
    /* One thread fills a core's pipes. Two would each find slices with the core to itself, and
     * count it twice. */
    thread_pool *pool = NULL;
    if (pool_create(threads < cores ? threads : cores, &pool) != STATUS_OK)
        return NAN;
    double best = NAN;
    for (int i = 0; i < count; i++)
        best = fmax(best, loop_gflops(pool, loops[i]));
    pool_destroy(pool);
    return best;
}

static bool bf16_is_fast;

/* By design the instruction is twice as fast, or no faster. The threshold lies far from both, so
 * that every run on a machine decides alike. */
static void bf16_race(void) {
    peak_loop loops[PEAK_LOOPS_MOST];
    if (peak_loops_for(DTYPE_BF16, loops) < 2)
        return;
    double rates[2] = {0, 0};
    for (int turn = 0; turn < 4; turn++) {
        peak_loop loop = loops[turn % 2];
        rates[turn % 2] = fmax(rates[turn % 2], loop.operations / slice_best(loop, 0));
    }
    bf16_is_fast = rates[1] > 1.3 * rates[0];
}

bool cpu_bf16_is_fast(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    require_zero(pthread_once(&once, bf16_race), "pthread_once");
    return bf16_is_fast;
}
