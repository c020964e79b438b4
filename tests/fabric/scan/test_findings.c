/* The findings for fabrics that the tests with real MPI do not build. */
#include "base/alloc.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/pairing.h"
#include "fabric/scan/results.h"
#include "record/hosts.h"
#include "tests/unit.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_HOSTS = 8 };

typedef double rate_rule(int one, int other, round_kind kind);

static survey scanned;
static run *record;

/* A test may set these before its scan. */
static int ranks_of[MOST_HOSTS]; /* 0 stands for 1 */
static bool has_three_groups;

/* The first half of the hosts is in group A, if they have groups. */
static void scan_rail(int hosts, bool has_groups, rate_rule *rate) {
    static const char *const names[MOST_HOSTS] = {"n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7"};
    scanned = (survey){.roster = {json_array(), xcalloc(MOST_HOSTS, sizeof(roster_host)), hosts, 1},
                       .bytes = 4 << 20,
                       .job_bytes = 4 << 20};
    for (int host = 0; host < hosts; host++) {
        const char *group = 2 * host < hosts ? "A" : "B";
        group = has_three_groups ? (const char *[]){"A", "B", "C", "C"}[host / 2] : group;
        int ranks = ranks_of[host] ? ranks_of[host] : 1;
        roster_host *each = &scanned.roster.hosts[host];
        *each = (roster_host){names[host], has_groups ? group : NULL,
                              xcalloc((size_t)ranks, sizeof(int)), ranks, .card = {.gbs = NAN}};
        for (int rail = 0; rail < ranks; rail++) {
            each->ranks[rail] = (int)json_array_size(scanned.roster.ranks);
            list_add(scanned.roster.ranks, json_pack("{ss}", KEY_MODEL, "one model"));
        }
        if (ranks > scanned.roster.rail_count)
            scanned.roster.rail_count = ranks;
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

static void make_findings(void) {
    run_destroy(record);
    record = run_create();
    findings_of_hosts(&scanned, record);
    findings_of_links(&scanned, 0, record);
    findings_of_rails(&scanned, record);
    findings_of_sums(&scanned, record);
}

static void assert_lone_finding(verdict outcome, const char *cause, const char *words) {
    make_findings();
    assert_int_equal(record->finding_count, 1);
    assert_int_equal(record->findings[0]->verdict, outcome);
    assert_string_equal(props_text(record->findings[0]->details, KEY_CAUSE), cause);
    assert_contains(record->findings[0]->message, words);
}

/* Asserts that there is just this finding, and that it excludes no host. */
static void assert_finding(verdict outcome, const char *cause, const char *words) {
    assert_lone_finding(outcome, cause, words);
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
    assert_finding(VERDICT_INCOMPLETE, "undecided", "50% under the 40.0 of n0 and n1");
    scanned.least_gbs = 18;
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

static double one_slightly_faster_pair(int one, int other, round_kind kind) {
    return one_fast_pair(one, other, kind) == 40 ? 40 : 31.2;
}

static void most_hosts_a_fifth_slow_is_no_pass(void **state) {
    (void)state;
    scan_rail(8, false, one_slightly_faster_pair);
    assert_finding(VERDICT_INCOMPLETE, "undecided", "22% under the 40.0 of n0 and n1");
}

static double slow_with_all_but_one(int one, int other, round_kind kind) {
    (void)kind;
    return (one == 2 || other == 2) && one + other != 5 ? 20 : 40;
}

static void slow_pairs_name_the_host_that_they_share(void **state) {
    (void)state;
    scan_rail(8, false, slow_with_all_but_one);
    assert_finding(VERDICT_FAIL, "links", "n2 is slow with 6 of its 7 partners");
}

static double wrong_out_of_b(int one, int other, round_kind kind) {
    (void)kind;
    return (one / 2 == 1) != (other / 2 == 1) ? NAN : 40;
}

static void a_corrupting_uplink_names_its_group(void **state) {
    (void)state;
    has_three_groups = true;
    scan_rail(6, true, wrong_out_of_b);
    assert_finding(VERDICT_WRONG, "uplink", "the uplink of group B corrupts data");
}

static double crowded_out_of_b(int one, int other, round_kind kind) {
    return kind != ROUND_QUIET && isnan(wrong_out_of_b(one, other, kind)) ? 5 : 40;
}

static void a_narrow_uplink_names_its_group(void **state) {
    (void)state;
    has_three_groups = true;
    scan_rail(8, true, crowded_out_of_b);
    assert_finding(VERDICT_FAIL, "uplink", "the uplink of group B is narrow");
}

static void the_pairs_rate_is_the_usual_one(void **state) {
    (void)state;
    scan_rail(6, false, slow_across_halves);
    record = run_create();
    result *form = result_create(BENCHMARK_SCAN, "gpu", NULL);
    results_add(&scanned, form, record);
    result_destroy(form);
    assert_true(record->results[0]->rate.median == 40 && record->results[0]->rate.worst == 10);
    assert_true(result_metric(record->results[0], KEY_SLOWER_TIER) == 10);
}

static void scan_boards(int hosts, int ranks) {
    for (int host = 0; host < hosts; host++)
        ranks_of[host] = ranks;
    scan_rail(hosts, false, healthy);
    scanned.is_on_gpus = scanned.host_sums.is_finished = true;
    for (int host = 0; host < hosts; host++)
        scanned.host_sums.best_gbs[host] = 400;
}

static void two_slow_boards_of_three_are_named(void **state) {
    (void)state;
    scan_boards(3, 2);
    scanned.host_sums.best_gbs[0] = scanned.host_sums.best_gbs[1] = 40;
    make_findings();
    assert_int_equal(record->finding_count, 2);
    for (int host = 0; host < 2; host++) {
        assert_int_equal(record->findings[host]->verdict, VERDICT_FAIL);
        assert_string_equal(finding_blamed_host(record, record->findings[host]),
                            scanned.roster.hosts[host].name);
    }
}

static void one_fast_board_of_many_is_no_pass(void **state) {
    (void)state;
    scan_boards(8, 2);
    scanned.host_sums.best_gbs[5] = 800;
    assert_true(findings_doubt_host_sums(&scanned));
    assert_finding(VERDICT_INCOMPLETE, "undecided", "50% under the 800 of n5");
}

static void a_host_with_fewer_ranks_warns(void **state) {
    (void)state;
    ranks_of[0] = ranks_of[2] = 2;
    scan_rail(3, false, healthy);
    assert_lone_finding(VERDICT_WARN, "fewer_ranks", "n1 has only 1 of the 2 ranks");
}

static void give_cards(network_card card) {
    for (int host = 0; host < scanned.roster.host_count; host++)
        scanned.roster.hosts[host].card = card;
}

static void the_whole_job_is_held_against_all_its_cards(void **state) {
    (void)state;
    scan_boards(4, 8);
    scanned.job_bytes = survey_job_bytes(&scanned, 6 << 20, 1 << 30);
    assert_int_equal(scanned.job_bytes, 32 * (6 << 20));
    scanned.job_sum.is_finished = true;
    scanned.job_sum.best_gbs[0] = 40;
    give_cards((network_card){.gbs = 50, .has_rdma = true, .count = 1});
    assert_false(findings_doubt_job_sum(&scanned));
    give_cards((network_card){.gbs = 50, .has_rdma = true, .count = 8});
    assert_finding(VERDICT_WARN, "all_reduce", "together, 320");
    scanned.job_bytes = survey_job_bytes(&scanned, 6 << 20, 64 << 20);
    assert_false(findings_doubt_job_sum(&scanned));
}

static void a_job_that_cannot_be_judged_says_so(void **state) {
    (void)state;
    scan_rail(4, false, healthy);
    scanned.job_sum.is_finished = true;
    scanned.job_sum.best_gbs[0] = 0.02;
    scanned.job_bytes = 64 << 10;
    assert_finding(VERDICT_WARN, "unjudged", "was not checked");
}

static double a_tenth_of_the_line(int one, int other, round_kind kind) {
    return healthy(one, other, kind) / 32;
}

static void tcp_on_a_card_with_rdma_only_warns(void **state) {
    (void)state;
    scan_rail(4, false, a_tenth_of_the_line);
    give_cards((network_card){.gbs = 12.5, .has_rdma = true, .count = 1});
    scanned.sockets = "TCP";
    scanned.transport = result_create(BENCHMARK_SCAN, NULL, NULL);
    props_set(scanned.transport->details, KEY_TRANSPORT, json_pack("[s]", "TCP"));
    assert_finding(VERDICT_WARN, "fabric", "90% under the cards' line rate");
    props_set(scanned.transport->details, KEY_TRANSPORT, json_pack("[s]", "not TCP"));
    assert_finding(VERDICT_FAIL, "fabric", "90% under the cards' line rate");
}

static int clear(void **state) {
    (void)state;
    survey_clear(&scanned);
    run_destroy(record);
    record = NULL;
    memset(ranks_of, 0, sizeof ranks_of);
    has_three_groups = false;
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
        cmocka_unit_test_teardown(most_hosts_a_fifth_slow_is_no_pass, clear),
        cmocka_unit_test_teardown(slow_pairs_name_the_host_that_they_share, clear),
        cmocka_unit_test_teardown(a_corrupting_uplink_names_its_group, clear),
        cmocka_unit_test_teardown(a_narrow_uplink_names_its_group, clear),
        cmocka_unit_test_teardown(the_pairs_rate_is_the_usual_one, clear),
        cmocka_unit_test_teardown(two_slow_boards_of_three_are_named, clear),
        cmocka_unit_test_teardown(one_fast_board_of_many_is_no_pass, clear),
        cmocka_unit_test_teardown(a_host_with_fewer_ranks_warns, clear),
        cmocka_unit_test_teardown(the_whole_job_is_held_against_all_its_cards, clear),
        cmocka_unit_test_teardown(a_job_that_cannot_be_judged_says_so, clear),
        cmocka_unit_test_teardown(tcp_on_a_card_with_rdma_only_warns, clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
