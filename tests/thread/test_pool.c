#include "base/clock.h"
#include "device/host/topology.h"
#include "thread/pool.h"

#include "tests/unit.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

enum { MOST = 7, STAGES = 20 };

typedef struct relay {
    team *team;
    int stage[MOST];
    atomic_int early;
} relay;

static void relay_run(void *argument, int member, int members) {
    relay *self = argument;
    for (int i = 0; i < STAGES; i++) {
        if (i == member)
            clock_sleep(0.003); /* long enough for the others to fall asleep */
        self->stage[member]++;
        team_barrier(self->team);
        self->early += self->stage[(member + 1) % members] != self->stage[member];
        team_barrier(self->team);
    }
    self->stage[member]++;
}

static void members_meet_at_barriers_and_at_the_end(void **state) {
    (void)state;
    for (int members = 1; members <= MOST; members += members / 2 + 1) {
        relay self = {0};
        assert_ok(team_create(members, &self.team));
        assert_int_equal(team_size(self.team), members);
        for (int jobs = 1; jobs <= 3; jobs++) {
            team_run(self.team, relay_run, &self);
            for (int member = 0; member < members; member++)
                assert_int_equal(self.stage[member], jobs * (STAGES + 1));
        }
        assert_int_equal(self.early, 0);
        team_destroy(self.team);
    }
}

static void cores_note(void *argument, int member, int members) {
    (void)members;
    ((int *)argument)[member] = topology_thread_cores();
}

/* The cores that the last member may run on. */
static int last_member_cores(int members) {
    int *cores = test_calloc((size_t)members, sizeof *cores);
    team *crew = NULL;
    assert_ok(team_create(members, &crew));
    team_run(crew, cores_note, cores);
    team_destroy(crew);
    int last = cores[members - 1];
    test_free(cores);
    return last;
}

static void only_a_team_that_fills_its_cores_is_pinned(void **state) {
    (void)state;
    int cores = topology_thread_cores();
    cpu_set_t before, after;
    if (cores < 2 || sched_getaffinity(0, sizeof before, &before) != 0)
        skip(); /* nowhere to move to, or more CPUs than the set holds */
    assert_int_equal(last_member_cores(cores), 1);
    assert_int_equal(last_member_cores(cores - 1), cores);
    assert_int_equal(last_member_cores(cores + 1), cores);
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));

    assert_true(topology_bind_cores(1, 1));
    assert_int_equal(last_member_cores(cores + 1), 1);
    assert_int_equal(sched_setaffinity(0, sizeof before, &before), 0);
}

static void an_idle_team_sleeps(void **state) {
    (void)state;
    team *crew = NULL;
    assert_ok(team_create(2, &crew));
    clock_t start = clock();
    clock_sleep(0.2);
    assert_in_range(clock() - start, 0, CLOCKS_PER_SEC / 20);
    team_destroy(crew);
}

static void a_team_needs_a_member(void **state) {
    (void)state;
    team *crew = NULL;
    assert_int_equal(team_create(0, &crew), STATUS_USAGE);
    assert_null(crew);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_meet_at_barriers_and_at_the_end),
        cmocka_unit_test(only_a_team_that_fills_its_cores_is_pinned),
        cmocka_unit_test(an_idle_team_sleeps),
        cmocka_unit_test(a_team_needs_a_member),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
