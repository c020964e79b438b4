/* Starting a thread, the gate, the backoff and the barrier. */
#include "base/clock.h"
#include "thread/backoff.h"
#include "thread/barrier.h"
#include "thread/thread.h"

#include "tests/unit.h"

#include <math.h>

/* Far longer than any of these waits takes, however busy the machine is. */
#define AGES 60.0

static void *read_mask(void *mask) {
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return NULL;
}

static void only_the_new_thread_has_the_stop_signals_blocked(void **state) {
    (void)state;
    sigset_t own, started;
    sigemptyset(&own);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    pthread_t thread;
    assert_ok(thread_start(&thread, "a test", read_mask, &started));
    thread_join(thread);
    read_mask(&own);
    for (const int *number = (int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++) {
        assert_true(sigismember(&started, *number));
        assert_false(sigismember(&own, *number));
    }
    assert_false(sigismember(&started, SIGSEGV));
}

static void a_thread_that_cannot_start_is_named(void **state) {
    (void)state;
    pthread_attr_t usual, huge;
    assert_int_equal(pthread_getattr_default_np(&usual), 0);
    assert_int_equal(pthread_attr_init(&huge), 0);
    assert_int_equal(pthread_attr_setstacksize(&huge, SIZE_MAX / 4), 0);
    assert_int_equal(pthread_setattr_default_np(&huge), 0);
    pthread_t thread;
    sigset_t mask;
    status outcome = thread_start(&thread, "a test", read_mask, &mask);
    assert_int_equal(pthread_setattr_default_np(&usual), 0);
    assert_int_equal(outcome, STATUS_FAILED);
    assert_contains(error_text(), "cannot start a thread for a test: ");
}

static void a_sleep_at_a_shut_gate_lasts_its_time(void **state) {
    (void)state;
    gate shut = {0};
    double started = clock_now();
    gate_sleep(&shut, gate_round(&shut), 0.05);
    assert_true(clock_now() - started >= 0.05);
    gate_sleep(&shut, gate_round(&shut), 0);
    gate_sleep(&shut, gate_round(&shut), -AGES);
    assert_true(clock_now() - started < AGES / 2);
}

static void *open_for_a_sleeper(void *argument) {
    gate *shut = argument;
    while (!shut->sleepers)
        clock_sleep(0.001);
    clock_sleep(0.01);
    gate_open(shut);
    return NULL;
}

static void an_opening_ends_a_sleep_even_if_it_came_first(void **state) {
    (void)state;
    gate news = {0};
    unsigned seen = gate_round(&news);
    pthread_t thread;
    double started = clock_now();
    assert_ok(thread_start(&thread, "a test", open_for_a_sleeper, &news));
    gate_sleep(&news, seen, AGES);
    assert_int_not_equal(gate_round(&news), seen);
    thread_join(thread);
    gate_sleep(&news, seen, AGES);
    assert_true(clock_now() - started < AGES / 2);
}

static double shortest_pause(backoff pace, double waited) {
    double shortest = INFINITY;
    for (int i = 0; i < 3; i++) {
        double started = clock_now();
        backoff_pause(pace, started - waited);
        shortest = fmin(shortest, clock_now() - started);
    }
    return shortest;
}

static void a_backoff_spins_and_then_naps_within_its_limit(void **state) {
    (void)state;
    const double long_wait = 1000; /* whose nap would be 3 s */
    assert_true(shortest_pause((backoff){2 * long_wait, AGES}, long_wait) < 1);
    double capped = shortest_pause((backoff){0, 0.01}, long_wait);
    assert_true(capped >= 0.01 && capped < 1);
    assert_true(shortest_pause((backoff){0, AGES}, 10) >= 0.03);
}

enum { MEMBERS = 3, ROUNDS = 200 };

typedef struct team {
    barrier all;
    atomic_int joined, faults;
    int rounds[MEMBERS];
} team;

static status no_alarm(void *unused) {
    (void)unused;
    return STATUS_OK;
}

static void *keep_in_step(void *argument) {
    team *self = argument;
    int me = self->joined++;
    for (int round = 1; round <= ROUNDS; round++) {
        self->rounds[me] = round;
        self->faults += barrier_wait_checking(&self->all, no_alarm, NULL) != STATUS_OK;
        self->faults += self->rounds[(me + 1) % MEMBERS] != round;
        barrier_wait(&self->all);
    }
    return NULL;
}

static void a_barrier_keeps_threads_in_step(void **state) {
    (void)state;
    team self = {.all.size = MEMBERS};
    pthread_t threads[MEMBERS];
    for (int i = 0; i < MEMBERS; i++)
        assert_ok(thread_start(&threads[i], "a test", keep_in_step, &self));
    for (int i = 0; i < MEMBERS; i++)
        thread_join(threads[i]);
    assert_int_equal(self.faults, 0);
}

static status alarm_at_the_fifth_check(void *checks) {
    error_set("rank 1 hung");
    return ++*(int *)checks < 5 ? STATUS_OK : STATUS_STOPPED;
}

static void an_alarm_ends_the_wait_for_a_member_that_never_comes(void **state) {
    (void)state;
    barrier pair = {.size = 2};
    int checks = 0;
    assert_int_equal(barrier_wait_checking(&pair, alarm_at_the_fifth_check, &checks),
                     STATUS_STOPPED);
    assert_int_equal(checks, 5);
    assert_string_equal(error_text(), "rank 1 hung");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_new_thread_has_the_stop_signals_blocked),
        cmocka_unit_test(a_thread_that_cannot_start_is_named),
        cmocka_unit_test(a_sleep_at_a_shut_gate_lasts_its_time),
        cmocka_unit_test(an_opening_ends_a_sleep_even_if_it_came_first),
        cmocka_unit_test(a_backoff_spins_and_then_naps_within_its_limit),
        cmocka_unit_test(a_barrier_keeps_threads_in_step),
        cmocka_unit_test(an_alarm_ends_the_wait_for_a_member_that_never_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
