/* The findings for fabrics that the tests with real MPI do not build. */
#include "base/alloc.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/pairing.h"
#include "record/hosts.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HOSTS = 8 };

typedef double rate_rule(int one, int other, round_kind kind);

static survey scanned;
static run *record;

/* The first half of the hosts is in group A, if they have groups. */
static void scan_rail(int hosts, bool has_groups, rate_rule *rate) {
    static const char *const names[MOST_HOSTS] = {"n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7"};
    scanned = (survey){.roster = {json_array(), xcalloc(MOST_HOSTS, sizeof(roster_host)), hosts, 1},
                       .bytes = 4 << 20};
    for (int host = 0; host < hosts; host++) {
        const char *group = 2 * host < hosts ? "A" : "B";
        roster_host *each = &scanned.roster.hosts[host];
        *each = (roster_host){names[host], has_groups ? group : NULL, xmalloc(sizeof(int)), 1,
                              .card = {.gbs = NAN}};
        each->ranks[0] = host;
        list_add(scanned.roster.ranks, json_object());
    }
    survey_lay_out(&scanned);
    int partners[MOST_HOSTS];
    double gbs[MOST_HOSTS];
    for (round_kind kind; pairing_next(&scanned.rails->evidence, 1, partners, &kind);) {
        for (int host = 0; host < hosts; host++)
            gbs[host] = rate(host, partners[host], kind);
        survey_add_round(scanned.rails, kind, partners, gbs);
    }
    scanned.rails->is_finished = true;
}

/* Asserts that there is just this finding, and that it excludes no host. */
static void assert_finding(verdict outcome, const char *cause, const char *words) {
    record = run_create();
    findings_of_hosts(&scanned, record);
    findings_of_links(&scanned, 0, record);
    findings_of_rails(&scanned, record);
    findings_of_sums(&scanned, record);
    assert_int_equal(record->finding_count, 1);
    assert_int_equal(record->findings[0]->verdict, outcome);
    assert_string_equal(props_text(record->findings[0]->details, KEY_CAUSE), cause);
    assert_contains(record->findings[0]->message, words);
    assert_null(finding_blamed_host(record, record->findings[0]));
}

static double healthy(int one, int other, round_kind kind) {
    (void)one, (void)other, (void)kind;
    return 40;
}

static double slow_across_halves(int one, int other, round_kind kind) {
    (void)kind;
    return one / 3 == other / 3 ? 40 : 10;
}

static double shared_across_halves(int one, int other, round_kind kind) {
    return kind == ROUND_QUIET ? 40 : slow_across_halves(one, other, kind);
}

static double one_fast_pair(int one, int other, round_kind kind) {
    (void)kind;
    return one == 0 && other == 1 ? 40 : 20;
}

static double one_wrong_pair(int one, int other, round_kind kind) {
    (void)kind;
    return one == 1 && other == 4 ? NAN : 40;
}

static double always_wrong(int one, int other, round_kind kind) {
    (void)one, (void)other, (void)kind;
    return NAN;
}

static void many_slow_links_are_one_finding(void **state) {
    (void)state;
    scan_rail(6, false, slow_across_halves);
    assert_finding(VERDICT_FAIL, "links", "of 15 pairs are slow");
    assert_contains(record->findings[0]->message, "--topology");
}

static void two_groups_cannot_decide(void **state) {
    (void)state;
    scan_rail(6, true, slow_across_halves);
    assert_finding(VERDICT_FAIL, "between_groups", "groups A and B is slow, even alone");
}

static void a_shared_uplink_only_warns(void **state) {
    (void)state;
    scan_rail(6, true, shared_across_halves);
    assert_finding(VERDICT_WARN, "congestion", "9 of 15 pairs slowed down beside others");
}

static void one_fast_pair_does_not_fail_all_other_hosts(void **state) {
    (void)state;
    scan_rail(8, false, one_fast_pair);
    assert_finding(VERDICT_WARN, "undecided", "50% under the 40.0 of n0 and n1");
}

static void a_corrupting_link_has_a_host_and_a_peer(void **state) {
    (void)state;
    scan_rail(5, false, one_wrong_pair);
    assert_finding(VERDICT_WRONG, "link", "between n1 and n4");
    assert_string_equal(record->findings[0]->host, "n1");
    assert_string_equal(props_text(record->findings[0]->details, KEY_PEER), "n4");
}

static void corruption_everywhere_blames_no_host(void **state) {
    (void)state;
    scan_rail(4, false, always_wrong);
    assert_finding(VERDICT_WRONG, "links", "6 of 6 pairs got wrong data");
}

static void a_host_with_too_few_witnesses_is_no_pass(void **state) {
    (void)state;
    scan_rail(4, false, healthy);
    scanned.rails->found.hosts[3].state = HOST_UNDECIDED;
    assert_finding(VERDICT_INCOMPLETE, "undecided", "cannot decide about n3");
}

static void the_whole_job_is_held_against_its_pairs(void **state) {
    (void)state;
    scan_rail(4, false, healthy);
    scanned.job_sum.is_finished = true;
    scanned.job_sum.best_gbs[0] = 11;
    assert_false(findings_doubt_job_sum(&scanned));
    scanned.job_sum.best_gbs[0] = 9;
    assert_finding(VERDICT_WARN, "all_reduce", "its slowest pair's or host's 40.0");
}

static void the_whole_job_is_held_against_its_baseline(void **state) {
    (void)state;
    scan_rail(4, false, healthy);
    scanned.job_sum.is_finished = true;
    scanned.job_sum.best_gbs[0] = 30;
    scanned.job_sum.baseline_gbs = 40;
    assert_finding(VERDICT_FAIL, "all_reduce", "25% under the baseline's 40.0");
}

static int clear(void **state) {
    (void)state;
    survey_clear(&scanned);
    run_destroy(record);
    record = NULL;
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(many_slow_links_are_one_finding, clear),
        cmocka_unit_test_teardown(two_groups_cannot_decide, clear),
        cmocka_unit_test_teardown(a_shared_uplink_only_warns, clear),
        cmocka_unit_test_teardown(one_fast_pair_does_not_fail_all_other_hosts, clear),
        cmocka_unit_test_teardown(a_corrupting_link_has_a_host_and_a_peer, clear),
        cmocka_unit_test_teardown(corruption_everywhere_blames_no_host, clear),
        cmocka_unit_test_teardown(a_host_with_too_few_witnesses_is_no_pass, clear),
        cmocka_unit_test_teardown(the_whole_job_is_held_against_its_pairs, clear),
        cmocka_unit_test_teardown(the_whole_job_is_held_against_its_baseline, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
