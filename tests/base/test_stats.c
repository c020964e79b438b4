#include "base/alloc.h"
#include "base/stats.h"

#include "tests/unit.h"

#include <math.h>

static void the_tail_has_its_closed_forms(void **state) {
    (void)state;
    for (int power = -8; power <= 12; power++) {
        double t = pow(2, power);
        assert_true(fabs(stats_student_tail(t, 1) - atan(1 / t) / M_PI) < 1e-12);
        assert_true(fabs(stats_student_tail(t, 2) - (1 - t / sqrt(2 + t * t)) / 2) < 1e-12);
        assert_true(fabs(stats_student_tail(t, 1e6) - erfc(t / M_SQRT2) / 2) < 1e-6);
    }
    assert_true(stats_student_tail(INFINITY, 5) == 0);
}

static void the_points_are_those_of_the_usual_table(void **state) {
    (void)state;
    static const double known[][2] = {{1, 12.706}, {3, 3.182},  {10, 2.228},
                                      {30, 2.042}, {1e4, 1.96}, {2e8, 1.96}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_true(fabs(stats_student_point(0.025, known[i][0]) - known[i][1]) < 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tail_has_its_closed_forms),
        cmocka_unit_test(the_points_are_those_of_the_usual_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
