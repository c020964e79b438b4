#include "gemm/burn/timeline.h"

#include "tests/unit.h"

#include <stdlib.h>

static void days_fit_in_a_bounded_series_and_keep_the_worst_second(void **state) {
    (void)state;
    enum { SECONDS = 200000, BAD_SECOND = 123456 };
    static timeline history = {.work = 1e9, .window_seconds = 1};
    for (int second = 1; second <= SECONDS; second++) {
        timeline_span sample = {.start = second - 1, .end = second, .loaded = 1, .multiplying = 1};
        sample.products = second == 1 ? 120 : second == BAD_SECOND ? 40 : 100;
        sensor_sample readings = sensor_sample_unknown();
        readings.knows_throttle = true;
        readings.throttled[THROTTLE_SW_THERMAL] = second == BAD_SECOND;
        sensor_totals_add(&sample.sensors, &readings);
        assert_true(timeline_add(&history, &sample));
    }
    assert_in_range(history.point_count, TIMELINE_POINTS / 2, TIMELINE_POINTS);
    double products = 0;
    for (size_t i = 0; i < history.point_count; i++)
        products += history.points[i].products;
    assert_int_equal(products, 100 * SECONDS + 20 - 60);
    assert_int_equal(history.points[history.point_count - 1].end, SECONDS);
    assert_float_equal(span_rate(&history.burst, 1e9), 120, 1e-3);
    assert_float_equal(span_rate(&history.worst, 1e9), 40, 1e-3);
    assert_int_equal(history.worst.end, BAD_SECOND);
    assert_int_equal(history.throttled_seconds, 1);
    assert_float_equal(timeline_median_speed(&history, 10), 100, 1e-3);

    result *written = result_create("burn", "cpu", NULL);
    timeline_write(&history, written);
    const json_t *power = json_object_get(json_object_get(written->series, "power_w"), "values");
    assert_int_equal(json_array_size(power), history.point_count);
    assert_true(json_is_null(json_array_get(power, 0)));
    result_destroy(written);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(days_fit_in_a_bounded_series_and_keep_the_worst_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
