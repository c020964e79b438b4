#include "input/host_groups.h"
#include "tests/unit.h"

#include <stdio.h>
#include <unistd.h>

static status read_topology(const char *text, json_t **groups) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    assert_int_equal(close(ends[1]), 0);
    char path[32];
    assert_true(snprintf(path, sizeof path, "/dev/fd/%d", ends[0]) > 0);
    status outcome = host_groups_read(path, groups);
    assert_int_equal(close(ends[0]), 0);
    return outcome;
}

static void an_inventory_or_a_pasted_table_is_a_topology(void **state) {
    (void)state;
    static const char *const files[] = {
        "Host Name,Serial,Rack\nn1.lab,77,a\nn2.lab,78,a\nn3.lab,79,b\n",
        "rack;switch;node\n1;a;n[1,2]\n1;b;n3\n",
        "NODELIST   GROUP\nn1,n2      a\nn3         b\n",
        "| host | leaf |\n|---|---|\n| admin@n[1-2]:8 | a |\n| n3 | b |\n",
    };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        json_t *groups = NULL;
        assert_ok(read_topology(files[i], &groups));
        assert_string_equal(host_groups_find(groups, "N2"), "a");
        assert_string_equal(host_groups_find(groups, "n3.lab"), "b");
        assert_null(host_groups_find(groups, "n4"));
        json_decref(groups);
    }
}

static void an_address_is_not_cut_at_its_first_dot(void **state) {
    (void)state;
    json_t *groups = NULL;
    assert_ok(read_topology("host,group\n10.0.0.1,a\n192,b\n", &groups));
    assert_string_equal(host_groups_find(groups, "10.0.0.1"), "a");
    assert_null(host_groups_find(groups, "10"));
    assert_null(host_groups_find(groups, "192.168.0.1"));
    json_decref(groups);
}

static void repeats_count_toward_the_limit(void **state) {
    (void)state;
    json_t *groups = NULL;
    assert_int_equal(read_topology("host,group\nn1,a\nn[1-200000],a\n", &groups), STATUS_USAGE);
    assert_contains(error_text(), "line 3: there are more than 200000 hosts");
}

int main(void) {
    props_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inventory_or_a_pasted_table_is_a_topology),
        cmocka_unit_test(an_address_is_not_cut_at_its_first_dot),
        cmocka_unit_test(repeats_count_toward_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
