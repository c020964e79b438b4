/* Assertions on what a scan of the model blamed. */
#pragma once

#include "tests/fabric/scan/model.h"

#include <math.h>

static void assert_hosts_are_blamed_rightly(const model *self) {
    for (int host = 0; host < self->hosts; host++) {
        host_state due = self->corrupts[host]           ? HOST_CORRUPTING
                         : speed_of(self, host) <= 0.77 ? HOST_SLOW
                                                        : HOST_PASSED;
        if (self->found.hosts[host].state != due)
            fail_msg("host %d of %d with seed %d is in state %d, not %d", host, self->hosts,
                     (int)self->seed, self->found.hosts[host].state, due);
    }
}

static size_t blamed_links(const model *self) {
    return diagnosis_count_links(&self->found, LINK_SLOW) +
           diagnosis_count_links(&self->found, LINK_WRONG);
}

static void assert_only_group(const model *self, int group, group_state state) {
    for (int each = 0; each < rail_group_count(&self->evidence); each++)
        if (self->found.groups[each].state != (each == group ? state : GROUP_SOUND))
            fail_msg("group %d of %d hosts with seed %d is in state %d", each, self->hosts,
                     (int)self->seed, self->found.groups[each].state);
    assert_true(isnan(self->found.between_groups_gbs));
    assert_int_equal(blamed_links(self), 0);
}

static void assert_only_hosts_are_blamed(const model *self) {
    assert_hosts_are_blamed_rightly(self);
    assert_only_group(self, -1, GROUP_SOUND);
    assert_int_equal(diagnosis_count_links(&self->found, LINK_SUSPECT), 0);
    assert_int_equal(diagnosis_count_links(&self->found, LINK_CONGESTED), 0);
}

static int hosts_in_state(const model *self, host_state due) {
    int count = 0;
    for (int host = 0; host < self->hosts; host++)
        count += self->found.hosts[host].state == due;
    return count;
}

static int clear_model(void **state) {
    (void)state;
    model_of_size(0, 0);
    return 0;
}
