#include "base/random.h"
#include "base/text.h"
#include "judge/node/references/references.h"
#include "judge/node/summary.h"
#include "tests/judge/node/nodes.h"
#include "tests/unit.h"

#include <stdlib.h>

enum { SEEDED_NODES = 200 };

static double normal(uint64_t seed, uint64_t draw) {
    double u = (double)((random_draw(seed, 2 * draw) >> 11) + 1) * 0x1p-53;
    double v = (double)(random_draw(seed, 2 * draw + 1) >> 11) * 0x1p-53;
    return sqrt(-2 * log(u)) * cos(2 * M_PI * v);
}

/* Each GPU is 1.5% off, and each result 1% more: eight such GPUs lie about 5% apart. */
static run *noisy_node(uint64_t seed, int gpus) {
    run *node = node_create(&cards[seed % CARD_COUNT], gpus);
    for (size_t i = 0; i < node->result_count; i++)
        node->results[i]->rate.median *=
            1 + 0.015 * normal(seed, 1000 + i / CASES_A_GPU) + 0.01 * normal(seed, i);
    return node;
}

static void no_healthy_node_fails(void **state) {
    (void)state;
    static const int sizes[] = {8, 8, 4, 2, 1};
    int warned = 0;
    for (uint64_t seed = 0; seed < SEEDED_NODES; seed++) {
        run *node = noisy_node(seed, sizes[seed % COUNT_OF(sizes)]);
        assert_in_range(node_judge(node, NULL), VERDICT_PASS, VERDICT_WARN);
        warned += node->verdict == VERDICT_WARN;
        run_destroy(node);
    }
    print_message("%d of %d healthy nodes got a warning\n", warned, SEEDED_NODES);
    assert_in_range(warned, 1, SEEDED_NODES / 4);
}

static void a_gpu_15_percent_slow_fails_among_the_noise(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDED_NODES; seed++) {
        run *node = noisy_node(seed, 8);
        int slow = (int)(seed % 8);
        node_result(node, slow, CASE_BF16)->rate.median *= 0.85;
        node_result(node, slow, CASE_F32)->rate.median *= 0.85;
        assert_int_equal(node_judge(node, NULL), VERDICT_FAIL);
        for (size_t i = 0; i < node->finding_count; i++)
            if (node->findings[i]->verdict == VERDICT_FAIL)
                assert_string_equal(node->findings[i]->device, node_result(node, slow, 0)->device);
        run_destroy(node);
    }
}

/* The H100 PCIe's figures for bf16 and memory are weak, so those must fall further to fail. */
static void half_speed_fails_with_no_sibling_to_show_it(void **state) {
    (void)state;
    for (int kind = 0; kind < CARD_COUNT; kind++)
        for (int which = 0; which < CASES_A_GPU; which++) {
            run *node = node_create(&cards[kind], 2);
            bool is_weak = kind == H100_PCIE && (which == CASE_BF16 || which == CASE_MEMORY);
            double share = is_weak ? 0.35 : 0.5;
            node_result(node, 0, which)->rate.median *= share;
            node_result(node, 1, which)->rate.median *= share;
            assert_int_equal(node_judge(node, NULL), VERDICT_FAIL);
            assert_int_equal(node->finding_count, 2);
            assert_string_equal(props_text(node->findings[0]->details, "against"), "model");
            run_destroy(node);
        }
}

static void a_power_cap_excuses_only_so_much(void **state) {
    (void)state;
    run *node = node_create(&cards[H100_PCIE], 1);
    result *f32 = node_result(node, 0, CASE_F32);
    props_set_real(f32->sensors, "clock_mhz", 500);
    f32->rate.median *= 500 / cards[H100_PCIE].loaded_mhz;
    assert_int_equal(node_judge(node, NULL), VERDICT_FAIL);
    assert_string_equal(props_text(node->findings[0]->details, "cause"), "power_cap");
    run_destroy(node);
}

static void siblings_warn_at_5_percent_and_fail_at_10(void **state) {
    (void)state;
    static const struct {
        int slow_gpus;
        double share;
        verdict verdict;
    } rows[] = {{1, 0.951, VERDICT_PASS}, {1, 0.949, VERDICT_WARN}, {1, 0.901, VERDICT_WARN},
                {1, 0.899, VERDICT_FAIL}, {4, 0.85, VERDICT_FAIL},  {7, 0.85, VERDICT_WARN}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run *node = node_create(&cards[L40S], 8);
        for (int gpu = 0; gpu < rows[i].slow_gpus; gpu++)
            node_result(node, gpu, CASE_BF16)->rate.median *= rows[i].share;
        assert_int_equal(node_judge(node, NULL), rows[i].verdict);
        assert_int_equal(node->finding_count, rows[i].verdict ? rows[i].slow_gpus : 0);
        run_destroy(node);
    }
}

static void different_models_are_no_siblings(void **state) {
    (void)state;
    run *node = node_create(&cards[L40S], 2);
    node_add_gpu(node, &cards[L4]);
    assert_int_equal(node_judge(node, NULL), VERDICT_PASS);
    run_destroy(node);
}

static void a_shortfall_splits_into_clock_and_work_per_clock(void **state) {
    (void)state;
    run *node = node_create(&cards[A100_SXM], 4);
    result *slow = node_result(node, 2, CASE_BF16);
    slow->rate.median *= 0.8 * 0.9;
    props_set_real(slow->sensors, "clock_mhz", 0.8 * 1410);
    assert_int_equal(node_judge(node, NULL), VERDICT_FAIL);
    const finding *found = node->findings[0];
    assert_float_equal(props_real(found->details, "clock_lost_percent"), 20, 1e-3);
    assert_float_equal(props_real(found->details, "per_clock_lost_percent"), 10, 1e-3);
    assert_contains(found->message, "the sensors show no cause");
    run_destroy(node);
}

static void a_baseline_prefers_the_same_gpu(void **state) {
    (void)state;
    run *before = node_create(&cards[L40S], 3), *now = node_create(&cards[L40S], 3);
    node_result(before, 1, CASE_BF16)->rate.median *= 1.2;
    baseline_index *index = baseline_index_create(&before, 1);
    const criteria rules = {.baselines = &before, .baseline_count = 1, .baseline_index = index};
    assert_int_equal(node_judge(now, &rules), VERDICT_FAIL);
    assert_int_equal(now->finding_count, 1);
    assert_string_equal(now->findings[0]->kind, "drift");
    assert_string_equal(now->findings[0]->device, "cuda:1");
    run_destroy(now);
    now = node_create(&cards[L4], 1);
    assert_int_equal(node_judge(now, &rules), VERDICT_INCOMPLETE);
    run_destroy(now);
    baseline_index_destroy(index);
    run_destroy(before);
}

static void a_slow_cpu_is_told_from_a_starved_or_misconfigured_one(void **state) {
    (void)state;
    static const struct {
        double share, quota, busy;
        bool old_kernel;
        const char *cause;
        verdict verdict;
    } rows[] = {
        {0.1, NAN, 8, false, "unknown", VERDICT_FAIL},
        {0.2, 2, 2, false, "cpu_quota", VERDICT_WARN},
        {0.15, NAN, 4, false, "other_process", VERDICT_WARN},
        {0.02, NAN, 1, false, "other_process", VERDICT_FAIL},
        {0.1, NAN, 8, true, "blas_kernel", VERDICT_WARN},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        run *node = run_create();
        list_add(node->devices, json_pack("{s:s, s:s, s:i, s:o}", "id", "cpu", "kind", "cpu",
                                          "cores", 8, "cpu_quota", value_real(rows[i].quota)));
        result *f32 = node_add_result(node, &cards[A100_SXM], "cpu", "gemm",
                                      product_params("f32", 2048, 2048, 2048), 500 * rows[i].share);
        f32->peak = 500;
        props_set_int(f32->params, "threads", 8);
        props_set_real(f32->sensors, "busy_cores", rows[i].busy);
        props_set_bool(f32->details, KEY_OLD_BLAS_KERNEL, rows[i].old_kernel);
        assert_int_equal(node_judge(node, NULL), rows[i].verdict);
        assert_string_equal(props_text(node->findings[0]->details, "cause"), rows[i].cause);
        run_destroy(node);
    }
}

static void the_summary_is_one_short_line_of_whole_characters(void **state) {
    (void)state;
    for (int padding = 0; padding < 90; padding++) {
        run *node = run_create();
        for (int i = 0; i <= padding % 12; i++)
            run_add_finding(node, VERDICT_INCOMPLETE, "missing", "cuda:0", "%*s\n€€€€€€€€", padding,
                            "x");
        char *line = summary_of(node), *safe = text_printable(line);
        assert_in_range(strlen(line), 20, SUMMARY_MAX_BYTES);
        assert_string_equal(line, safe);
        assert_contains(line, "incomplete: cuda:0");
        free(safe);
        free(line);
        run_destroy(node);
    }
}

int main(void) {
    props_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_healthy_node_fails),
        cmocka_unit_test(a_gpu_15_percent_slow_fails_among_the_noise),
        cmocka_unit_test(half_speed_fails_with_no_sibling_to_show_it),
        cmocka_unit_test(a_power_cap_excuses_only_so_much),
        cmocka_unit_test(siblings_warn_at_5_percent_and_fail_at_10),
        cmocka_unit_test(different_models_are_no_siblings),
        cmocka_unit_test(a_shortfall_splits_into_clock_and_work_per_clock),
        cmocka_unit_test(a_baseline_prefers_the_same_gpu),
        cmocka_unit_test(a_slow_cpu_is_told_from_a_starved_or_misconfigured_one),
        cmocka_unit_test(the_summary_is_one_short_line_of_whole_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
