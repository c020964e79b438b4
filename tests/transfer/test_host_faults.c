/* The CPU's benchmarks, with their timed work made to go wrong. */
#include "device/cpu/cpu.h"
#include "measure/measure.h"
#include "thread/watchdog.h"
#include "transfer/bounds.h"
#include "transfer/copy/copy.h"
#include "transfer/destinations.h"
#include "transfer/kernel/kernel.h"
#include "transfer/timer/timer.h"

#include "tests/unit.h"

#include <stdio.h>

static const benchmark *honest;

static status work_only_in_the_warm_up(trial *subject, int64_t iterations) {
    return subject->timing ? STATUS_OK : honest->run(subject, iterations);
}

static status work_twice(trial *subject, int64_t iterations) {
    return honest->run(subject, 2 * iterations);
}

static int64_t timed_copies, lost_copy;

/* On the CPU, a batch whose copies are all checked has only one. */
static status lose_one_copy(trial *subject, int64_t iterations) {
    bool is_lost = subject->timing && ++timed_copies == lost_copy;
    return is_lost ? STATUS_OK : honest->run(subject, iterations);
}

static run *measure(const benchmark *kind, status (*work)(trial *, int64_t), const char *text,
                    json_t *settings) {
    benchmark faulty = *(honest = kind);
    faulty.run = work;
    faulty.sampling = (sampling){.warmup = 1, .iterations = 3};
    json_t *params = json_loads(text, 0, NULL);
    plan cases = {0};
    run *record = run_create();
    plan_add(&cases, &faulty, cpu_device(), params, settings);
    assert_int_equal(measure_plan(&(measure_context){.record = record}, &cases), STATUS_OK);
    plan_clear(&cases);
    json_decref(params);
    return record;
}

static void assert_all_wrong(const benchmark *kind, const char *params) {
    run *record = measure(kind, work_only_in_the_warm_up, params, NULL);
    assert_int_equal(record->results[0]->status, RESULT_WRONG);
    assert_contains(record->results[0]->reason,
                    "4096 of 4096 bytes are wrong, the first at offset 0");
    run_destroy(record);
}

static void only_timed_work_can_pass(void **state) {
    (void)state;
    assert_all_wrong(&copy_benchmark, "{\"method\": \"memcpy\", \"size_bytes\": 4096}");
    assert_all_wrong(&copy_benchmark,
                     "{\"method\": \"streaming\", \"size_bytes\": 4096, \"threads\": 2}");
    assert_all_wrong(&kernel_benchmark, "{\"method\": \"tuned\", \"size_bytes\": 4096}");
    assert_all_wrong(&kernel_benchmark,
                     "{\"type\": \"u8\", \"out_type\": \"f32\", \"size_bytes\": 1024}");
}

static void any_one_lost_copy_is_found_when_all_are_checked(void **state) {
    (void)state;
    const char *params = "{\"method\": \"tuned\", \"size_bytes\": 100000, \"threads\": 3}";
    json_t *settings = json_pack("{s:b}", SETTING_CHECK_EVERY_COPY, true);
    for (lost_copy = 0; lost_copy <= 3; lost_copy++) {
        timed_copies = 0;
        run *record = measure(&kernel_benchmark, lose_one_copy, params, settings);
        const result *measured = record->results[0];
        assert_int_equal(measured->status, lost_copy ? RESULT_WRONG : RESULT_OK);
        if (lost_copy) {
            char named[40];
            snprintf(named, sizeof named, ": timed copy %d (", (int)lost_copy);
            assert_contains(measured->reason, named);
            assert_contains(measured->reason, "100000 of 100000 bytes are wrong");
        } else {
            assert_int_equal(props_int(measured->details, KEY_OUTPUTS_CHECKED, 0), 4);
        }
        run_destroy(record);
    }
    json_decref(settings);
}

static void a_spin_of_the_wrong_length_is_not_verified(void **state) {
    (void)state;
    run *record = measure(&timer_benchmark, work_twice, "{\"duration\": 0.001}", NULL);
    const result *measured = record->results[0];
    assert_int_equal(measured->status, RESULT_OK);
    assert_false(measured->verified);
    assert_contains(json_string_value(json_array_get(measured->warnings, 0)), "cannot be trusted");
    run_destroy(record);
}

static void default_sizes_beat_the_cache_and_fit_the_memory(void **state) {
    (void)state;
    const uint64_t mib = 1 << 20;
    device usual = {.memory_bytes = 81559 * mib, .cache_bytes = 50 * mib};
    device large_cache = {.memory_bytes = mib << 20, .cache_bytes = 768 * mib};
    device slice = {.memory_bytes = 4864 * mib, .cache_bytes = 5 * mib};
    assert_int_equal(bounds_large_size(&usual), 256 * mib);
    assert_int_equal(bounds_large_size(&large_cache), 4096 * mib);
    assert_int_equal(bounds_link_size(&large_cache), 256 * mib);
    assert_int_equal(bounds_large_size(&slice), 128 * mib);
}

int main(void) {
    props_init();
    if (watchdog_start(0, 60) != STATUS_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_timed_work_can_pass),
        cmocka_unit_test(any_one_lost_copy_is_found_when_all_are_checked),
        cmocka_unit_test(a_spin_of_the_wrong_length_is_not_verified),
        cmocka_unit_test(default_sizes_beat_the_cache_and_fit_the_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
