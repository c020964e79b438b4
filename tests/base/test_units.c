#include "base/alloc.h"
#include "base/units.h"

#include "tests/unit.h"

#include <math.h>

static void sizes_are_binary_or_decimal_as_spelt(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t bytes;
    } cases[] = {{"17", 17},      {"1KiB", 1024},      {"1kb", 1000},
                 {"2M", 2 << 20}, {"3GB", 3000000000}, {"9223372036854775807", INT64_MAX}};
    int64_t bytes;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_bytes(cases[i].text, &bytes));
        assert_int_equal(bytes, cases[i].bytes);
    }
    static const char *const bad[] = {
        "", "KiB", "1.5GiB", "-1", "+1", "1 KiB", "1KiBs", "9223372036854775808", "8388608TiB"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_bytes(bad[i], &bytes));
}

static void durations_and_percentages(void **state) {
    (void)state;
    double value;
    assert_true(parse_duration("70us", &value) && value == 70e-6);
    assert_true(parse_duration("1.5m", &value) && value == 90);
    assert_true(parse_duration("2d", &value) && value == 172800);
    assert_true(parse_percent("2.5%", &value) && value == 2.5);
    static const char *const bad[] = {"",     "s",     ".",      "-1s", "inf", "nan",
                                      "0x10", "1e999", "1e308d", " 1",  "1,5s"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(parse_duration(bad[i], &value));
}

static void formats(void **state) {
    (void)state;
    assert_string_equal(format_bytes(0x1p28).text, "256 MiB");
    assert_string_equal(format_bytes(1536).text, "1.50 KiB");
    assert_string_equal(format_seconds(70e-6).text, "70.0 us");
    assert_string_equal(format_seconds(0.99999).text, "1.00 s");
    assert_string_equal(format_number(794512.3).text, "794512");
    assert_string_equal(format_number(0.05).text, "0.0500");
    assert_string_equal(format_number(NAN).text, "-");
}

static void people_read_teraflops_from_a_thousand_gigaflops(void **state) {
    (void)state;
    assert_string_equal(format_rate(999.4, UNIT_GFLOPS).text, "999 GFLOP/s");
    assert_string_equal(format_rate(999.5, UNIT_GFLOPS).text, "1.00 TFLOP/s");
    assert_string_equal(format_rate(802898, UNIT_GFLOPS).text, "803 TFLOP/s");
    assert_string_equal(format_rate(2650, UNIT_GBS).text, "2650 GB/s");
    assert_string_equal(format_rate(2650, NULL).text, "2650");
    assert_string_equal(format_rate(NAN, UNIT_GFLOPS).text, "-");
    assert_string_equal(format_rate(1235, UNIT_GFLOPS_PER_WATT).text, "1.24 TFLOP/s/W");
    assert_string_equal(format_rate_beside(802898, 612000, UNIT_GFLOPS).text, "803");
    assert_string_equal(format_rate_beside(1200, 950, UNIT_GFLOPS).text, "1.20 TFLOP/s");
    rate_scale tera = rate_scale_for(802898, UNIT_GFLOPS);
    assert_string_equal(format_scaled(41, tera).text, "0.0410");
    assert_string_equal(format_scaled(0.0523, tera).text, "0.0000523");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_binary_or_decimal_as_spelt),
        cmocka_unit_test(durations_and_percentages),
        cmocka_unit_test(formats),
        cmocka_unit_test(people_read_teraflops_from_a_thousand_gigaflops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
