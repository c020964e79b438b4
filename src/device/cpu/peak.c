#include "device/cpu/peak.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "device/cpu/peak_loops.h"
#include "thread/pool.h"
#include "thread/topology.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

/* The warm-up lets the clock settle while every core is busy. The loop is timed in slices of about
 * 0.1 ms. That is short enough for some slices to escape every interruption, and still a thousand
 * times the timer's resolution. */
static const double WARM_UP_SECONDS = 0.02, TIMED_SECONDS = 0.08;
enum { SLICE_ROUNDS = 25000, MIN_SLICES = 16 };

typedef struct peak_trial {
    thread_pool *pool;
    peak_loop loop;
    double *best; /* each thread's shortest slice, in seconds */
} peak_trial;

static double shortest_slice(peak_loop loop, double seconds) {
    double best = INFINITY, now = clock_now(), deadline = now + seconds;
    for (int slices = 0; slices < MIN_SLICES || now < deadline; slices++) {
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
    shortest_slice(trial->loop, WARM_UP_SECONDS);
    trial->best[thread_index] = shortest_slice(trial->loop, TIMED_SECONDS);
}

/* Returns NaN if the timer is too coarse to measure a slice. */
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
    /* One thread keeps a core's pipelines full. If two shared a core, each would find slices in
     * which it had the core to itself, and the core would be counted twice. */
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

/* Depending on the CPU's design, the bf16 instruction is either twice as fast or no faster. The
 * threshold is far from both, so that every run on a machine makes the same choice. */
static void bf16_measure(void) {
    peak_loop loops[PEAK_LOOPS_MOST];
    if (peak_loops_for(DTYPE_BF16, loops) < 2)
        return;
    double rates[2] = {0, 0};
    for (int turn = 0; turn < 4; turn++) {
        peak_loop loop = loops[turn % 2];
        rates[turn % 2] = fmax(rates[turn % 2], loop.operations / shortest_slice(loop, 0));
    }
    bf16_is_fast = rates[1] > 1.3 * rates[0];
}

bool cpu_bf16_is_fast(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    require_zero(pthread_once(&once, bf16_measure), "pthread_once");
    return bf16_is_fast;
}
