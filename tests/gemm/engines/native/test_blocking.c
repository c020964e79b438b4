#include "base/alloc.h"
#include "base/random.h"
#include "gemm/engines/native/driver.h"

#include "tests/unit.h"

static const kernel wide_f32 = {.a_format = WORD_F32, .columns = 64};
static const kernel wide_f16 = {.a_format = WORD_F16_WIDE, .columns = 64};

static void tasks_cover_the_work_once(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 500; seed++) {
        size_t total = 1 + random_draw(seed, 0) % (10 << seed % 16), done = 0;
        size_t least = 1 + random_draw(seed, 1) % 300, task = 0;
        int threads = 1 + (int)(random_draw(seed, 2) % 200);
        for (span next; next = blocking_task(total, threads, least, task), next.first < next.end;
             task++) {
            assert_int_equal(next.first, done);
            done = next.end;
        }
        assert_int_equal(done, total);
        for (size_t later = task; later < task + 300; later++) {
            span none = blocking_task(total, threads, least, later);
            assert_int_equal(none.first, none.end);
        }
    }
}

static void blocks_follow_the_cache(void **state) {
    (void)state;
    gemm_call call = {.m = 4096, .n = 4096, .k = 4096};
    for (size_t l2 = 256 << 10; l2 <= 4 << 20; l2 *= 2) {
        blocking blocks = blocking_choose(&call, &wide_f32, 2, l2);
        assert_in_range(blocks.b_bytes, l2 * 0.4, l2 * 0.55);
    }
}

static void a_is_copied_only_when_that_is_needed_or_pays(void **state) {
    (void)state;
    gemm_call call = {.m = 4000, .n = 4000, .k = 4000, .lda = 4000};
    assert_false(blocking_choose(&call, &wide_f32, 2, 0).slab_bytes);
    assert_true(blocking_choose(&call, &wide_f16, 2, 0).slab_bytes);
    call.lda = 4096;
    assert_true(blocking_choose(&call, &wide_f32, 2, 0).slab_bytes);
    assert_false(blocking_choose(&call, &wide_f32, 128, 0).slab_bytes);
}

static void buffers_are_bounded_whatever_the_shape(void **state) {
    (void)state;
    static const size_t sizes[] = {1, 7, 4096, 1000003, GEMM_MAX_DIMENSION};
    for (size_t i = 0; i < 125; i++) {
        gemm_call call = {.m = sizes[i % 5], .n = sizes[i / 5 % 5], .k = sizes[i / 25]};
        blocking one = blocking_choose(&call, &wide_f16, 1, 1 << 20);
        blocking many = blocking_choose(&call, &wide_f16, 256, 1 << 20);
        assert_in_range(driver_bytes(&one), 1, 12 << 20);
        assert_in_range(driver_bytes(&many), 1, 700 << 20);
        assert_int_equal(one.depth, many.depth);
    }
}

static void many_cores_get_work_from_square_tall_and_flat_shapes(void **state) {
    (void)state;
    static const size_t shapes[][2] = {{4096, 4096}, {100000, 16}, {4, 100000}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        gemm_call call = {.m = shapes[i][0], .n = shapes[i][1], .k = 4096};
        assert_int_equal(blocking_choose(&call, &wide_f32, 192, 1 << 20).threads, 192);
    }
    gemm_call tiny = {.m = 16, .n = 16, .k = 16};
    assert_int_equal(blocking_choose(&tiny, &wide_f32, 192, 1 << 20).threads, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tasks_cover_the_work_once),
        cmocka_unit_test(blocks_follow_the_cache),
        cmocka_unit_test(a_is_copied_only_when_that_is_needed_or_pays),
        cmocka_unit_test(buffers_are_bounded_whatever_the_shape),
        cmocka_unit_test(many_cores_get_work_from_square_tall_and_flat_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
