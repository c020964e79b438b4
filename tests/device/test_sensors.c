#include "base/clock.h"
#include "device/cpu/cpu.h"
#include "device/cpu/sensors.h"
#include "device/sensors.h"
#include "tests/device/fake_root.h"

#include <math.h>

#define CORE "sys/devices/system/cpu/cpu3/"

static void a_machine_without_sensors_gives_null(void **state) {
    (void)state;
    cpu_sensors *cpu = cpu_sensors_open(root, 3);
    sensor_sample sample = cpu_sensors_read(cpu);
    sensor_totals totals = {0};
    sensor_totals_add(&totals, &sample);
    json_t *summary = sensor_totals_describe(&totals), *value;
    const char *key;
    json_object_foreach (summary, key, value)
        assert_int_equal(json_is_null(value), strcmp(key, "samples") != 0);
    json_decref(summary);
    cpu_sensors_close(cpu);
}

static void sysfs_gives_clock_heat_power_and_throttling(void **state) {
    (void)state;
    put(CORE "cpufreq/scaling_cur_freq", "2450000\n");
    put(CORE "thermal_throttle/core_throttle_count", "7\n");
    put(CORE "thermal_throttle/package_throttle_count", "2\n");
    put("sys/class/hwmon/hwmon0/name", "nvme\n");
    put("sys/class/hwmon/hwmon0/temp1_input", "99000\n");
    put("sys/class/hwmon/hwmon1/name", "coretemp\n");
    put("sys/class/hwmon/hwmon1/temp1_input", "71500\n");
    put("sys/class/powercap/intel-rapl:0/name", "package-0\n");
    put("sys/class/powercap/intel-rapl:0/energy_uj", "1000000\n");
    double before = clock_now();
    cpu_sensors *cpu = cpu_sensors_open(root, 3);
    put("sys/class/powercap/intel-rapl:0/energy_uj", "3000000\n");
    clock_sleep(0.02);
    sensor_sample sample = cpu_sensors_read(cpu);
    assert_float_equal(sample.values[SENSOR_CLOCK], 2450, 1e-6);
    assert_float_equal(sample.values[SENSOR_TEMPERATURE], 71.5, 1e-6);
    assert_true(sample.values[SENSOR_POWER] <= 2 / 0.02);
    assert_true(sample.values[SENSOR_POWER] >= 2 / (clock_now() - before));
    assert_true(sample.knows_throttle && !sample.throttled[THROTTLE_HW_THERMAL]);

    put(CORE "thermal_throttle/package_throttle_count", "3\n");
    put("sys/class/powercap/intel-rapl:0/energy_uj", "5\n");
    clock_sleep(0.02);
    sample = cpu_sensors_read(cpu);
    assert_true(sample.throttled[THROTTLE_HW_THERMAL]);
    assert_true(isnan(sample.values[SENSOR_POWER]));
    cpu_sensors_close(cpu);
}

static void the_summary_skips_gaps_and_counts_each_reason(void **state) {
    (void)state;
    sensor_totals totals = {0};
    for (int i = 0; i < 4; i++) {
        sensor_sample sample = sensor_sample_unknown();
        sample.values[SENSOR_CLOCK] = i == 0 ? NAN : 1000.0 * i;
        sample.values[SENSOR_PCIE_GEN] = i == 2 ? 5 : 1;
        sample.knows_throttle = sample.throttled[THROTTLE_CLOCK_SETTING] = true;
        sample.throttled[THROTTLE_POWER_CAP] = sample.throttled[THROTTLE_HW_SLOWDOWN] = i == 3;
        sensor_totals_add(&totals, &sample);
    }
    json_t *summary = sensor_totals_describe(&totals);
    assert_float_equal(props_real(summary, "clock_mhz"), 2000, 1e-6);
    assert_float_equal(props_real(summary, "min_clock_mhz"), 1000, 1e-6);
    assert_float_equal(props_real(summary, "pcie_gen"), 5, 1e-6);
    assert_float_equal(props_real(summary, "throttled_percent"), 25, 1e-6);
    assert_int_equal(props_int(json_object_get(summary, "throttle_samples"), "hw_slowdown", 0), 1);
    json_decref(summary);
}

static int64_t samples_in(json_t *summary) {
    int64_t count = props_int(summary, "samples", -1);
    json_decref(summary);
    return count;
}

static void readings_are_taken_only_for_work(void **state) {
    (void)state;
    sensor_watch *watch = sensors_start(cpu_device());
    clock_sleep(2.5 * SENSORS_PERIOD_SECONDS);
    assert_int_equal(samples_in(sensors_of_work_so_far(watch)), 0);
    sensors_end_batch(watch, true);
    sensors_await(watch);
    sensors_set_timing(watch, true);
    sensors_end_batch(watch, true);
    sensors_set_timing(watch, false);
    assert_int_equal(samples_in(sensors_of_timed_span(watch)), 1);
    assert_int_equal(samples_in(sensors_of_work_so_far(watch)), 2);
    sensors_stop(watch);
}

static void a_long_batch_is_read_while_it_runs(void **state) {
    (void)state;
    sensor_watch *watch = sensors_start(cpu_device());
    sensors_begin_batch(watch);
    for (int waits = 0; samples_in(sensors_of_work_so_far(watch)) < 2; waits++) {
        assert_in_range(waits, 0, 1000);
        clock_sleep(SENSORS_PERIOD_SECONDS);
    }
    sensors_end_batch(watch, false);
    sensors_stop(watch);
}

int main(void) {
    props_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_machine_without_sensors_gives_null, make_root,
                                        remove_root),
        cmocka_unit_test_setup_teardown(sysfs_gives_clock_heat_power_and_throttling, make_root,
                                        remove_root),
        cmocka_unit_test(the_summary_skips_gaps_and_counts_each_reason),
        cmocka_unit_test(readings_are_taken_only_for_work),
        cmocka_unit_test(a_long_batch_is_read_while_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
