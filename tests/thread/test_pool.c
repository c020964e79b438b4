#include "base/clock.h"
#include "thread/pool.h"
#include "thread/topology.h"

#include "tests/unit.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { MOST = 7, STAGES = 20 };

typedef struct relay {
    thread_pool *pool;
    int stage[MOST];
    atomic_int early;
} relay;

static void relay_run(void *argument, int thread_index, int thread_count) {
    relay *self = argument;
    for (int i = 0; i < STAGES; i++) {
        if (i == thread_index)
            clock_sleep(0.003); /* long enough for the others to fall asleep */
        self->stage[thread_index]++;
        pool_barrier(self->pool);
        self->early += self->stage[(thread_index + 1) % thread_count] != self->stage[thread_index];
        pool_barrier(self->pool);
    }
    self->stage[thread_index]++;
}

static void threads_meet_at_barriers_and_at_the_end(void **state) {
    (void)state;
    for (int thread_count = 1; thread_count <= MOST; thread_count += thread_count / 2 + 1) {
        relay self = {0};
        assert_ok(pool_create(thread_count, &self.pool));
        assert_int_equal(pool_size(self.pool), thread_count);
        for (int jobs = 1; jobs <= 3; jobs++) {
            pool_run(self.pool, relay_run, &self);
            for (int thread_index = 0; thread_index < thread_count; thread_index++)
                assert_int_equal(self.stage[thread_index], jobs * (STAGES + 1));
        }
        assert_int_equal(self.early, 0);
        pool_destroy(self.pool);
    }
}

static void cores_note(void *argument, int thread_index, int thread_count) {
    (void)thread_count;
    ((int *)argument)[thread_index] = topology_thread_cores();
}

/* The cores that the last thread may run on. */
static int last_thread_cores(int thread_count) {
    int *cores = test_calloc((size_t)thread_count, sizeof *cores);
    thread_pool *pool = NULL;
    assert_ok(pool_create(thread_count, &pool));
    pool_run(pool, cores_note, cores);
    pool_destroy(pool);
    int last = cores[thread_count - 1];
    test_free(cores);
    return last;
}

static void only_a_pool_that_fills_its_cores_is_pinned(void **state) {
    (void)state;
    int cores = topology_thread_cores();
    cpu_set_t before, after;
    if (cores < 2 || sched_getaffinity(0, sizeof before, &before) != 0)
        skip(); /* nowhere to move to, or more CPUs than the set holds */
    assert_int_equal(last_thread_cores(cores), 1);
    assert_int_equal(last_thread_cores(cores - 1), cores);
    assert_int_equal(last_thread_cores(cores + 1), cores);
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));

    assert_true(topology_bind_cores(1, 1));
    assert_int_equal(last_thread_cores(cores + 1), 1);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

static void an_idle_pool_sleeps(void **state) {
    (void)state;
    thread_pool *pool = NULL;
    assert_ok(pool_create(2, &pool));
    clock_t start = clock();
    clock_sleep(0.2);
    assert_in_range(clock() - start, 0, CLOCKS_PER_SEC / 20);
    pool_destroy(pool);
}

static void a_pool_needs_a_thread(void **state) {
    (void)state;
    thread_pool *pool = NULL;
    assert_int_equal(pool_create(0, &pool), STATUS_USAGE);
    assert_null(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_meet_at_barriers_and_at_the_end),
        cmocka_unit_test(only_a_pool_that_fills_its_cores_is_pinned),
        cmocka_unit_test(an_idle_pool_sleeps),
        cmocka_unit_test(a_pool_needs_a_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
