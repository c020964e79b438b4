/* The single pass that `check` plans, on a CPU whose free memory is scripted. */
#include "device/cpu/cpu.h"
#include "measure/measure.h"
#include "thread/watchdog.h"
#include "transfer/memtest/memtest.h"

#include "tests/unit.h"

#include <math.h>

#define MIB ((uint64_t)1 << 20)
#define FREE_BYTES (40 * MIB)

static device_ops ops;
static device target;
static run *record;
static uint64_t allocated;
static uint64_t taken_by_others; /* as soon as the test has taken any memory */

static status free_memory(device *self, uint64_t *bytes) {
    (void)self;
    *bytes = FREE_BYTES - allocated - (allocated ? taken_by_others : 0);
    return STATUS_OK;
}

/* Like a real host, this never refuses. */
static status try_allocate(device *self, size_t bytes, void **memory) {
    allocated += bytes / MIB * MIB;
    return cpu_device()->ops->try_allocate(self, bytes, memory);
}

static const result *measure(double fill_percent, double most_seconds, sampling_overrides asked) {
    plan cases = {0};
    memtest_plan_pass(&cases, &(device_list){(device *[]){&target}, 1}, 1, fill_percent,
                      most_seconds, NULL);
    allocated = 0;
    run_destroy(record);
    record = run_create();
    assert_ok(measure_plan(&(measure_context){.record = record, .sampling = asked}, &cases));
    plan_clear(&cases);
    assert_int_equal(record->results[0]->status, RESULT_OK);
    return record->results[0];
}

static uint64_t tested_bytes(const result *measured) {
    return (uint64_t)result_metric(measured, "tested_bytes");
}

static bool says_time_was_short(const result *measured) {
    const char *label = json_string_value(json_array_get(measured->labels, 0));
    return label && strstr(label, "to end in time");
}

static void the_users_sampling_does_not_multiply_the_pass(void **state) {
    (void)state;
    const sampling_overrides asked[] = {
        {.has_warmup = true, .warmup = 2, .iterations = 3},
        {.has_min_seconds = true, .min_seconds = 0.5, .min_iters = 2},
    };
    for (size_t i = 0; i < COUNT_OF(asked); i++)
        assert_true(result_metric(measure(10, INFINITY, asked[i]), "passes") == 1);
}

static void ample_time_covers_the_default_share(void **state) {
    (void)state;
    const result *measured = measure(NAN, 1e6, (sampling_overrides){0});
    assert_int_equal(tested_bytes(measured), FREE_BYTES * 8 / 10);
    assert_false(says_time_was_short(measured));
}

static void too_little_time_covers_less_and_is_no_warning(void **state) {
    (void)state;
    const result *measured = measure(80, 1e-6, (sampling_overrides){0});
    assert_in_range(tested_bytes(measured), 2 * MIB, FREE_BYTES / 4);
    assert_true(says_time_was_short(measured));
    assert_int_equal(json_array_size(measured->warnings), 0);
}

/* The time limit makes the first chunk a small one. */
static void it_stops_growing_when_others_take_the_memory(void **state) {
    (void)state;
    taken_by_others = FREE_BYTES / 2;
    const result *measured = measure(80, 1e6, (sampling_overrides){0});
    taken_by_others = 0;
    assert_in_range(tested_bytes(measured), FREE_BYTES / 4, FREE_BYTES / 2);
    assert_contains(json_string_value(json_array_get(measured->warnings, 0)), "could not spare");
}

static void the_estimate_follows_size_and_bandwidth(void **state) {
    (void)state;
    device h100 = {.kind = DEVICE_GPU, .memory_bytes = 80000000000, .peak_gbs = 3350};
    double at_peak = 18 * 72.0 / 3350, seconds = memtest_pass_seconds(&h100);
    assert_true(seconds > at_peak && seconds < 2 * at_peak);
    h100.peak_gbs = NAN;
    assert_true(isnan(memtest_pass_seconds(&h100)));
}

int main(void) {
    ops = *cpu_device()->ops;
    ops.free_memory = free_memory;
    ops.try_allocate = try_allocate;
    target = *cpu_device();
    target.ops = &ops;
    if (watchdog_start(0, 60) != STATUS_OK)
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_users_sampling_does_not_multiply_the_pass),
        cmocka_unit_test(ample_time_covers_the_default_share),
        cmocka_unit_test(too_little_time_covers_less_and_is_no_warning),
        cmocka_unit_test(it_stops_growing_when_others_take_the_memory),
        cmocka_unit_test(the_estimate_follows_size_and_bandwidth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
