#include "base/alloc.h"
#include "base/random.h"
#include "base/sizes.h"
#include "sharding/split.h"
#include "tests/unit.h"

static void assert_slices_tile_k(const gemm_problem *whole, device_kind kind, int shards) {
    size_t next = 0, longest = 0;
    for (int rank = 0; rank < shards; rank++) {
        gemm_problem slice = split_slice(whole, kind, rank, shards);
        assert_int_equal(slice.k_first, next);
        assert_true(slice.k_count > 0);
        next += slice.k_count;
        longest = size_max(longest, slice.k_count);
    }
    assert_int_equal(next, whole->k);
    assert_true(longest <=
                size_divide_up(whole->k, (size_t)shards) + (kind == DEVICE_CPU ? 0 : 30));
}

static void test_slices_tile_k(void **state) {
    (void)state;
    static const dtype types[] = {DTYPE_BF16, DTYPE_FP8, DTYPE_I8};
    for (uint32_t draw = 0; draw < 3000; draw++) {
        size_t k = 1 + (random_mix32(draw) >> (1 + draw % 30));
        int shards = 1 + (int)(random_mix32(~draw) % size_min(k, 600));
        gemm_problem whole = {.k = k, .type = types[draw / 30 % COUNT_OF(types)]};
        assert_slices_tile_k(&whole, DEVICE_CPU, shards);
        assert_slices_tile_k(&whole, DEVICE_GPU, shards);
    }
}

static void test_gpu_slices_keep_the_fast_kernels(void **state) {
    (void)state;
    gemm_problem whole = {.k = 8192, .type = DTYPE_BF16};
    for (int rank = 0; rank < 7; rank++)
        assert_int_equal(split_slice(&whole, DEVICE_GPU, rank, 7).k_count % 16, 0);
}

static void test_panels_cover_c(void **state) {
    (void)state;
    for (uint32_t draw = 0; draw < 3000; draw++) {
        size_t m = 1 + (random_mix32(draw) >> (1 + draw % 30));
        int panels = 1 + (int)(random_mix32(~draw) % MOST_PANELS);
        size_t rows = split_panel_rows(m, panels);
        assert_in_range(rows, 1, m);
        assert_in_range(size_divide_up(m, rows), 1, panels);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_slices_tile_k),
        cmocka_unit_test(test_gpu_slices_keep_the_fast_kernels),
        cmocka_unit_test(test_panels_cover_c),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
