/* The peak of a CPU with AMX. These definitions keep cpu/features.c out of the link. */
#include "device/cpu/features.h"
#include "gemm/workload.h"
#include "tests/unit.h"

#include <math.h>

bool cpu_has(cpu_feature feature) {
    return feature == CPU_AMX;
}

const char *cpu_feature_name(cpu_feature feature) {
    return cpu_has(feature) ? "AMX" : "other";
}

static double vector_peak(device *self, dtype type, int threads) {
    (void)self, (void)type, (void)threads;
    return 100;
}

static double peak_of(const engine *used, dtype type) {
    device cpu = {.kind = DEVICE_CPU, .ops = &(device_ops){.peak_gflops = vector_peak}};
    workload product = {.engine = used, .problem.type = type, .stream = &(stream){&cpu}};
    return workload_peak(&product, &(result){0});
}

static void a_library_that_may_use_it_has_no_peak(void **state) {
    (void)state;
    assert_true(isnan(peak_of(&blas_engine, DTYPE_BF16)));
    assert_true(peak_of(&blas_engine, DTYPE_F32) == 100);
    assert_true(peak_of(&native_engine, DTYPE_BF16) == 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_library_that_may_use_it_has_no_peak)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
