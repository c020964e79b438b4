#include "base/clock.h"
#include "gemm/engines/native/shared_sweep.h"
#include "thread/pool.h"

#include "tests/unit.h"

enum { TILES = 40, SWEEPS = 5, WORD = 4 };

static shared_sweep sweeps[2];
static char a[TILES * TILE_ROWS][WORD], c[TILES * TILE_ROWS][WORD];
static _Thread_local bool is_owner;
static atomic_int helped_tiles, early_sweeps;

/* Counts its visits in C. The owner stalls until it has been helped, and the helper is slow. */
static void multiply(const tile *work) {
    while (is_owner && !atomic_load(&helped_tiles))
        clock_sleep(1e-4);
    if (!is_owner) {
        atomic_fetch_add(&helped_tiles, 1);
        clock_sleep(1e-3);
    }
    work->c[0]++;
}

static void job(void *argument, int thread_index, int thread_count) {
    static const kernel counter = {.b_format = WORD_F32, .columns = 1, .multiply = multiply};
    sweep work = {&counter, a[0], a[0], c[0], WORD, 0, WORD, TILES * TILE_ROWS, 1, 1, true};
    is_owner = thread_index == 0;
    atomic_store(&sweeps[0].busy, true);
    pool_barrier(argument);
    for (int done = 1; is_owner && done <= SWEEPS; done++) {
        shared_sweep_run(&sweeps[0], &work);
        for (size_t row = 0; row < TILES; row++)
            early_sweeps += c[row * TILE_ROWS][0] != done;
    }
    shared_sweep_help(sweeps, thread_index, thread_count);
}

static void a_helped_sweep_does_every_tile_once_before_it_returns(void **state) {
    (void)state;
    thread_pool *pool = NULL;
    assert_ok(pool_create(2, &pool));
    pool_run(pool, job, pool);
    pool_destroy(pool);
    assert_int_equal(early_sweeps, 0);
    assert_int_equal(c[(TILES - 1) * TILE_ROWS][0], SWEEPS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_helped_sweep_does_every_tile_once_before_it_returns)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
