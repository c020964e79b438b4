#include "base/alloc.h"
#include "device/cpu/features.h"
#include "device/cpu/peak.h"
#include "device/cpu/peak_loops.h"

#include "tests/unit.h"

#include <math.h>

static void features_agree_with_the_compiler(void **state) {
    (void)state;
#ifdef __x86_64__
    assert_int_equal(cpu_has(CPU_AVX), !!__builtin_cpu_supports("avx"));
    assert_int_equal(cpu_has(CPU_AVX2),
                     __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"));
    assert_int_equal(cpu_has(CPU_AVX512), !!__builtin_cpu_supports("avx512vl"));
    assert_int_equal(cpu_has(CPU_AVX512_VNNI), !!__builtin_cpu_supports("avx512vnni"));
    assert_int_equal(cpu_has(CPU_AVX512_BF16), !!__builtin_cpu_supports("avx512bf16"));
#endif
    for (int feature = 0; feature < CPU_FEATURE_COUNT; feature++)
        assert_non_null(cpu_feature_name(feature));
}

static void every_cpu_type_has_a_ceiling(void **state) {
    (void)state;
    peak_loop singles[PEAK_LOOPS_MOST] = {0}, doubles[PEAK_LOOPS_MOST] = {0};
    if (!peak_loops_for(DTYPE_F32, singles) || !peak_loops_for(DTYPE_F64, doubles))
        skip(); /* neither x86-64 nor Arm */
    assert_int_equal(singles[0].operations, 2 * doubles[0].operations);
    static const dtype types[] = {DTYPE_BF16, DTYPE_F64, DTYPE_I8};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        assert_true(cpu_peak_gflops(types[i], 1 + (int)i) > 0);
}

static void what_cannot_be_measured_has_none(void **state) {
    (void)state;
    assert_true(isnan(cpu_peak_gflops(DTYPE_FP8, 1)));
    assert_true(isnan(cpu_peak_gflops(DTYPE_F32, 0)));
    assert_true(cpu_has(CPU_AVX512_BF16) || !cpu_bf16_is_fast());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(features_agree_with_the_compiler),
        cmocka_unit_test(every_cpu_type_has_a_ceiling),
        cmocka_unit_test(what_cannot_be_measured_has_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
