/* The pairing, and the blame of single hosts and links, on a seeded model of a fabric. */
#include "base/alloc.h"
#include "tests/fabric/scan/blame.h"

#include <math.h>

static void names_every_slow_host_of_thousands_and_no_other(void **state) {
    (void)state;
    for (int seed = 0; seed < 60; seed++) {
        model *self = model_of_size(4096 + (seed % 10 == 9), (uint64_t)seed);
        self->group_size = seed % 4 == 3 ? 32 : 0;
        int slow = 204 * (seed % 6) / 5;
        /* Every other fabric has its slow hosts side by side, and all exactly 25% slow. */
        for (int i = 0; i < slow; i++)
            if (seed % 2 == 0)
                self->speeds[1001 + i] = 0.75;
            else
                self->speeds[(int)(uniform(self) * 4096)] = i % 2 ? 0.75 : 0.75 * uniform(self);
        scan(self);
        assert_only_hosts_are_blamed(self);
        assert_true(fabs(self->found.usual_gbs / FULL_GBS - 1) < 0.01);
        if (!slow)
            assert_int_equal(rail_rounds(&self->evidence), 3);
    }
}

static void scattered_stalls_excuse_no_slow_host(void **state) {
    (void)state;
    for (int seed = 0; seed < 20; seed++) {
        model *self = model_of_size(seed % 2 ? 1024 : 128, (uint64_t)seed);
        self->stall_chance = 0.01;
        for (int host = 7; host < self->hosts; host += 23)
            self->speeds[host] = 0.75;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
    }
}

static void a_mildly_slow_host_does_not_hide_a_slow_one(void **state) {
    (void)state;
    for (int seed = 0; seed < 30; seed++) {
        model *self = model_of_size(4, (uint64_t)seed);
        self->speeds[1] = 0.87;
        self->speeds[2] = 0.75;
        scan(self);
        assert_int_equal(self->found.hosts[2].state, HOST_SLOW);
    }
}

static void a_corrupting_host_in_a_small_group_is_named(void **state) {
    (void)state;
    for (int seed = 0; seed < 900; seed++) {
        model *self = model_of_size(9, (uint64_t)seed);
        self->group_size = 2 + seed % 2;
        self->corrupts[seed % 9] = 1;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
    }
}

static void a_small_survey_has_every_pair_once(void **state) {
    (void)state;
    for (int hosts = 3; hosts <= ALL_PAIRS_HOSTS; hosts++) {
        model *self = model_of_size(hosts, 1);
        scan(self);
        assert_int_equal(self->evidence.sample_count, hosts * (hosts - 1) / 2);
        assert_int_equal(self->found.link_count, self->evidence.sample_count);
    }
}

static void names_any_half_of_a_few_hosts(void **state) {
    (void)state;
    for (int hosts = 3; hosts <= 8; hosts++)
        for (unsigned slow = 0; slow < 1U << hosts; slow++) {
            if (2 * __builtin_popcount(slow) > hosts)
                continue;
            model *self = model_of_size(hosts, slow);
            for (int host = 0; host < hosts; host++)
                self->speeds[host] = slow >> host & 1 ? 0.75 - 0.1 * (host % 3) : 1;
            scan(self);
            assert_only_hosts_are_blamed(self);
        }
}

static void names_slow_and_corrupting_hosts_at_every_size(void **state) {
    (void)state;
    for (int hosts = 4; hosts <= 70; hosts++)
        for (int slow = 0; slow < hosts; slow++) {
            model *self = model_of_size(hosts, (uint64_t)slow);
            self->speeds[slow] = 0.75;
            self->corrupts[(slow + 1 + slow % 3) % hosts] = 1;
            scan(self);
            assert_only_hosts_are_blamed(self);
        }
}

static void two_hosts_are_never_told_apart(void **state) {
    (void)state;
    model *self = model_of_size(2, 1);
    self->speeds[1] = 0.25;
    self->least_gbs = 0.9 * FULL_GBS;
    scan(self);
    assert_true(self->found.usual_gbs < self->least_gbs);
    assert_int_equal(self->found.hosts[0].state, self->found.hosts[1].state);
    assert_int_not_equal(self->found.hosts[1].state, HOST_SLOW);

    self = model_of_size(2, 1);
    self->corrupts[1] = 1;
    scan(self);
    assert_int_equal(self->found.links[0].state, LINK_WRONG);
    assert_int_equal(self->found.hosts[1].state, HOST_UNDECIDED);
}

static void one_host_has_no_rounds(void **state) {
    (void)state;
    scan(model_of_size(1, 1));
    assert_int_equal(rail_rounds(&fabric.evidence), 0);
    assert_true(isnan(fabric.found.usual_gbs));
}

static void a_bad_link_blames_neither_host(void **state) {
    (void)state;
    const int cases[][3] = {{3, 0, 2}, {4, 1, 3}, {7, 0, 6}, {8, 2, 5}, {4096, 10, 11}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        model *self = model_of_size(cases[i / 2][0], i);
        memcpy(self->link, &cases[i / 2][1], sizeof self->link);
        self->link_speed = i % 2 ? NAN : 0.7;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_int_equal(blamed_links(self), 1);
        assert_int_equal(diagnosis_link(&self->found, self->link[1], self->link[0])->state,
                         i % 2 ? LINK_WRONG : LINK_SLOW);
    }
}

static void a_stall_blames_nothing(void **state) {
    (void)state;
    for (int hosts = 2; hosts <= 12; hosts++)
        for (int round = 1; round <= 7; round++) {
            model *self = model_of_size(hosts, 1);
            self->stalled_round = round;
            scan(self);
            assert_only_hosts_are_blamed(self);
        }
}

static void a_stall_excuses_no_slow_host(void **state) {
    (void)state;
    for (int seed = 0; seed < 3000; seed++) {
        model *self = model_of_size(9 + seed % 56, (uint64_t)seed);
        for (int i = 0; i <= seed % (self->hosts / 3); i++)
            self->speeds[(int)(uniform(self) * self->hosts)] = 0.75;
        self->stalled_round = 1 + seed % 5;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
    }
}

static void a_host_at_the_limit_does_not_pass_its_blame_to_links(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        model *self = model_of_size(8, (uint64_t)seed);
        self->speeds[3] = 0.84;
        scan(self);
        assert_int_equal(blamed_links(self), 0);
    }
}

static void rare_corruption_is_never_lost_or_put_on_a_sound_host(void **state) {
    (void)state;
    int named = 0;
    for (int seed = 0; seed < 300; seed++) {
        model *self = model_of_size(4 + seed % 20, (uint64_t)seed);
        self->corrupts[2] = 0.4;
        scan(self);
        bool was_wrong = false, is_named = self->found.hosts[2].state == HOST_CORRUPTING;
        for (size_t i = 0; i < self->evidence.sample_count; i++)
            was_wrong = was_wrong || isnan(self->evidence.samples[i].gbs);
        assert_int_equal(was_wrong, is_named || diagnosis_count_links(&self->found, LINK_WRONG));
        for (int host = 0; host < self->hosts; host++)
            assert_true(host == 2 || self->found.hosts[host].state == HOST_PASSED);
        named += is_named;
    }
    assert_true(named > 120);
}

static void when_all_pairs_are_wrong_no_host_is_blamed(void **state) {
    (void)state;
    model *self = model_of_size(4, 1);
    self->corrupts[0] = self->corrupts[1] = self->corrupts[2] = 1;
    scan(self);
    assert_int_equal(diagnosis_count_links(&self->found, LINK_WRONG), 6);
    for (int host = 0; host < 4; host++)
        assert_int_equal(self->found.hosts[host].state, HOST_UNDECIDED);
}

static void the_users_demand_fails_a_host_or_else_the_whole_rail(void **state) {
    (void)state;
    model *self = model_of_size(6, 1);
    self->speeds[4] = 0.86;
    self->least_gbs = 0.93 * FULL_GBS;
    scan(self);
    assert_int_equal(self->found.hosts[4].state, HOST_SLOW);

    self = model_of_size(6, 1);
    self->speeds[4] = 0.5;
    self->least_gbs = 2 * FULL_GBS;
    scan(self);
    assert_true(self->found.usual_gbs < self->least_gbs);
    assert_only_hosts_are_blamed(self);
}

static void names_every_other_host_if_those_are_slow(void **state) {
    (void)state;
    for (int seed = 0; seed < 600; seed++) {
        model *self = model_of_size(10 + 6 * (seed % 3), (uint64_t)seed);
        for (int host = 0; host < self->hosts; host += 2)
            self->speeds[host] = 0.5;
        scan(self);
        assert_only_hosts_are_blamed(self);
    }
}

static void a_few_hosts_that_meet_the_demand_make_it_the_limit(void **state) {
    (void)state;
    for (int seed = 0; seed < 50; seed++) {
        model *self = model_of_size(64, (uint64_t)seed);
        self->least_gbs = 40;
        for (int host = 16; host < 64; host++)
            self->speeds[host] = 0.5;
        scan(self);
        for (int host = 0; host < 64; host++)
            assert_int_equal(self->found.hosts[host].state == HOST_PASSED, host < 16);
        assert_true(hosts_in_state(self, HOST_SLOW) > 24);
    }
}

static void noise_that_meets_the_demand_blames_no_host(void **state) {
    (void)state;
    model *self = model_of_size(4096, 1);
    self->least_gbs = 1.04 * FULL_GBS;
    scan(self);
    assert_true(self->found.usual_gbs < self->least_gbs);
    assert_only_hosts_are_blamed(self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_every_slow_host_of_thousands_and_no_other),
        cmocka_unit_test(scattered_stalls_excuse_no_slow_host),
        cmocka_unit_test(a_mildly_slow_host_does_not_hide_a_slow_one),
        cmocka_unit_test(a_corrupting_host_in_a_small_group_is_named),
        cmocka_unit_test(a_small_survey_has_every_pair_once),
        cmocka_unit_test(names_any_half_of_a_few_hosts),
        cmocka_unit_test(names_slow_and_corrupting_hosts_at_every_size),
        cmocka_unit_test(two_hosts_are_never_told_apart),
        cmocka_unit_test(one_host_has_no_rounds),
        cmocka_unit_test(a_bad_link_blames_neither_host),
        cmocka_unit_test(a_stall_blames_nothing),
        cmocka_unit_test(a_stall_excuses_no_slow_host),
        cmocka_unit_test(a_host_at_the_limit_does_not_pass_its_blame_to_links),
        cmocka_unit_test(rare_corruption_is_never_lost_or_put_on_a_sound_host),
        cmocka_unit_test(when_all_pairs_are_wrong_no_host_is_blamed),
        cmocka_unit_test(the_users_demand_fails_a_host_or_else_the_whole_rail),
        cmocka_unit_test(names_every_other_host_if_those_are_slow),
        cmocka_unit_test(a_few_hosts_that_meet_the_demand_make_it_the_limit),
        cmocka_unit_test(noise_that_meets_the_demand_blames_no_host),
    };
    return cmocka_run_group_tests(tests, NULL, clear_model);
}
