/* The blame of racks, their switches and their uplinks, on a seeded model of a fabric. */
#include "base/alloc.h"
#include "tests/fabric/scan/blame.h"

#include <math.h>

static const int racks[][2] = {{6, 2}, {8, 2}, {9, 3}, {15, 5}, {64, 8}, {4096, 32}};

static void a_slow_uplink_is_the_groups_fault(void **state) {
    (void)state;
    for (size_t i = 0; i < 40 * COUNT_OF(racks); i++) {
        model *self = model_of_size(racks[i / 40][0], i);
        self->group_size = racks[i / 40][1];
        self->uplinks[1] = 0.7;
        self->speeds[self->hosts - 1] = i % 2 ? 0.5 : 1;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, 1, GROUP_SLOW_UPLINK);
    }
}

static void a_slow_switch_is_the_groups_fault(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(racks); i++) {
        model *self = model_of_size(racks[i][0], i);
        self->group_size = racks[i][1];
        for (int host = 0; host < self->group_size; host++)
            self->speeds[self->group_size + host] = 0.6;
        scan(self);
        assert_only_group(self, 1, GROUP_SLOW);
        for (int host = 0; host < self->hosts; host++)
            assert_int_equal(self->found.hosts[host].state,
                             self->groups[host] == 1 ? HOST_IN_SLOW_GROUP : HOST_PASSED);
    }
}

static void two_groups_are_never_told_apart(void **state) {
    (void)state;
    for (int size = 2; size <= 16; size++) {
        model *self = model_of_size(2 * size, 1);
        self->group_size = size;
        self->uplinks[1] = 0.5;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_true(fabs(self->found.between_groups_gbs / FULL_GBS - 0.5) < 0.05);
        assert_int_equal(self->found.groups[1].state, GROUP_SOUND);
        assert_int_equal(blamed_links(self), 0);
    }
}

static void without_a_topology_a_slow_uplink_blames_links_and_no_host(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(racks); i++) {
        model *self = model_of_size(racks[i][0], i);
        self->group_size = racks[i][1];
        self->hides_groups = true;
        self->uplinks[1] = 0.5;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_true(blamed_links(self) > 1);
    }
}

static void uplinks_that_are_shared_by_design_are_no_fault(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * COUNT_OF(racks); i++) {
        model *self = model_of_size(racks[i / 2][0], i);
        self->group_size = racks[i / 2][1];
        self->hides_groups = i % 2;
        for (int group = 0; group < self->hosts; group++)
            self->uplinks[group] = fmax(1, self->group_size / 4.0);
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, -1, GROUP_SOUND);
        assert_true(diagnosis_count_links(&self->found, LINK_CONGESTED) +
                        diagnosis_count_links(&self->found, LINK_RECOVERED) >
                    0);
    }
}

static model *model_of_racks(int count, int size, double uplink, int seed) {
    model *self = model_of_size(count * size, (uint64_t)seed);
    self->group_size = size;
    for (int group = 0; group < count; group++)
        self->uplinks[group] = uplink;
    return self;
}

static void crowded_uplinks_blame_no_host_whatever_its_name(void **state) {
    (void)state;
    const int cases[][3] = {{4, 16, 8}, {4, 16, 4}, {8, 32, 16}, {8, 32, 8}, {3, 4, 1}, {16, 4, 1}};
    for (size_t i = 0; i < 300 * COUNT_OF(cases); i++) {
        const int *shape = cases[i / 300];
        model *self = model_of_racks(shape[0], shape[1], shape[2], (int)i);
        self->hides_groups = self->is_shuffled = true;
        scan(self);
        assert_int_equal(hosts_in_state(self, HOST_SLOW), 0);
        assert_int_equal(blamed_links(self), 0);
        if (i < 100)
            assert_int_equal(hosts_in_state(self, HOST_PASSED), self->hosts);
    }
}

static void a_slow_uplink_blames_no_host_whatever_its_name(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        model *self = model_of_racks(8, 7 + seed % 2, 0, seed);
        self->hides_groups = self->is_shuffled = true;
        self->uplinks[1] = 0.5;
        scan(self);
        assert_int_equal(hosts_in_state(self, HOST_SLOW), 0);
        assert_true(blamed_links(self) > 0);
    }
}

static void a_slow_host_among_crowded_uplinks_never_passes(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        model *self = model_of_racks(8, 8, 4, seed);
        self->hides_groups = seed % 2;
        self->speeds[seed % 64] = 0.7;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
    }
}

static void an_odd_number_of_crowded_racks_is_no_fault(void **state) {
    (void)state;
    for (int seed = 0; seed < 400; seed++) {
        model *self = model_of_racks(3 + 2 * (seed % 4), 8, 2, seed);
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, -1, GROUP_SOUND);
    }
}

static void a_slow_uplink_is_named_among_crowded_ones(void **state) {
    (void)state;
    for (int seed = 0; seed < 350; seed++) {
        model *self = model_of_racks(3 + seed % 7, 8, 2, seed);
        self->uplinks[1] = 0.3;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, 1, GROUP_SLOW_UPLINK);
    }
}

static void a_rack_that_has_lost_uplinks_is_named(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        model *self = model_of_racks(16, 16, seed % 2 ? 16 : 8, seed);
        self->uplinks[3] = 1 + seed % 4;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, 3, GROUP_NARROW_UPLINK);
    }
}

static void racks_of_unequal_size_have_no_narrow_uplink(void **state) {
    (void)state;
    const int sizes[] = {16, 2, 3, 16, 4, 2, 8};
    for (int seed = 0; seed < 200; seed++) {
        model *self = model_of_size(0, (uint64_t)seed);
        for (int group = 0; group < 3 + seed % 5; group++) {
            self->uplinks[group] = 4;
            for (int i = 0; i < sizes[group]; i++)
                self->groups[self->hosts++] = group;
        }
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, -1, GROUP_SOUND);
    }
}

static void a_corrupting_uplink_blames_no_host(void **state) {
    (void)state;
    for (int seed = 0; seed < 200; seed++) {
        model *self = model_of_racks(8, 7 + seed % 2, 0, seed);
        self->corrupting_group = 2;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_only_group(self, 1, GROUP_CORRUPTING_UPLINK);

        self = model_of_racks(8, 8, 0, seed);
        self->corrupting_group = 2;
        self->hides_groups = true;
        scan(self);
        assert_hosts_are_blamed_rightly(self);
        assert_true(diagnosis_count_links(&self->found, LINK_WRONG) > 0);
    }
}

static void two_corrupting_hosts_of_one_rack_are_not_its_uplink(void **state) {
    (void)state;
    for (int seed = 0; seed < 100; seed++) {
        model *self = model_of_racks(8, 8, 0, seed);
        self->corrupts[8] = self->corrupts[9 + seed % 7] = 1;
        scan(self);
        assert_only_hosts_are_blamed(self);
    }
}

static void a_reference_accepts_a_slower_tier(void **state) {
    (void)state;
    for (int seed = 0; seed < 80; seed++) {
        model *self = model_of_racks(4, 18, 0, seed);
        self->tier = 0.07;
        self->hides_groups = seed & 1;
        *(seed & 2 ? &self->least_gbs : &self->baseline_tier_gbs) = 0.06 * FULL_GBS;
        if (!self->hides_groups) {
            self->hosts++; /* It is alone in its rack. */
            self->speeds[5] = 0.5;
        }
        scan(self);
        assert_true(self->found.accepts_tier);
        assert_only_hosts_are_blamed(self);
    }
}

static void a_tier_that_misses_its_reference_fails(void **state) {
    (void)state;
    for (int seed = 0; seed < 30; seed++) {
        model *self = model_of_racks(4, 18, 0, seed);
        self->tier = 0.07;
        self->least_gbs = seed % 3 * 0.05 * FULL_GBS;
        self->baseline_tier_gbs = seed % 3 == 1 ? 0.1 * FULL_GBS : 0;
        scan(self);
        assert_false(isnan(self->found.between_groups_gbs));
    }
}

static void a_met_demand_does_not_excuse_one_slow_uplink(void **state) {
    (void)state;
    for (int seed = 0; seed < 40; seed++) {
        model *self = model_of_racks(4, 18, 0, seed);
        self->tier = seed % 2 ? 0.5 : 0;
        self->uplinks[1] = 0.3;
        self->least_gbs = 0.001 * FULL_GBS;
        scan(self);
        assert_int_not_equal(self->found.groups[1].state, GROUP_SOUND);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_uplink_is_the_groups_fault),
        cmocka_unit_test(a_slow_switch_is_the_groups_fault),
        cmocka_unit_test(two_groups_are_never_told_apart),
        cmocka_unit_test(without_a_topology_a_slow_uplink_blames_links_and_no_host),
        cmocka_unit_test(uplinks_that_are_shared_by_design_are_no_fault),
        cmocka_unit_test(crowded_uplinks_blame_no_host_whatever_its_name),
        cmocka_unit_test(a_slow_uplink_blames_no_host_whatever_its_name),
        cmocka_unit_test(a_slow_host_among_crowded_uplinks_never_passes),
        cmocka_unit_test(an_odd_number_of_crowded_racks_is_no_fault),
        cmocka_unit_test(a_slow_uplink_is_named_among_crowded_ones),
        cmocka_unit_test(a_rack_that_has_lost_uplinks_is_named),
        cmocka_unit_test(racks_of_unequal_size_have_no_narrow_uplink),
        cmocka_unit_test(a_corrupting_uplink_blames_no_host),
        cmocka_unit_test(two_corrupting_hosts_of_one_rack_are_not_its_uplink),
        cmocka_unit_test(a_reference_accepts_a_slower_tier),
        cmocka_unit_test(a_tier_that_misses_its_reference_fails),
        cmocka_unit_test(a_met_demand_does_not_excuse_one_slow_uplink),
    };
    return cmocka_run_group_tests(tests, NULL, clear_model);
}
