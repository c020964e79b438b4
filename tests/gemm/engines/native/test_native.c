/* The engine as its callers see it. */
#include "gemm/engines/native/native.h"
#include "products.h"

static result *engine_run(product self, int threads) {
    json_t *none = json_object();
    engine_request request = {.call = self.call, .threads = threads, .params = none};
    result *notes = result_create("gemm", "cpu", none);
    engine_plan *prepared = NULL;
    double bytes = 0;
    assert_ok(native_engine.check(&request, &bytes));
    assert_ok(native_engine.prepare(&request, notes, &prepared));
    assert_true(bytes > 0 && bytes == props_real(notes->details, "pack_bytes"));
    assert_ok(native_engine.multiply(prepared, self.a, self.b, self.c));
    product_check(self, notes->library);

    /* Nothing packed may outlive a call. */
    number_store(self.call.type, self.a, 0, -1);
    number_store(self.call.type, self.b, 0, 1);
    assert_ok(native_engine.multiply(prepared, self.a, self.b, self.c));
    product_check(self, notes->library);
    assert_ok(native_engine.release(prepared));
    product_destroy(self);
    json_decref(none);
    return notes;
}

static bool has_label(const result *notes, const char *label) {
    for (size_t i = 0; i < json_array_size(notes->labels); i++)
        if (strcmp(json_string_value(json_array_get(notes->labels, i)), label) == 0)
            return true;
    return false;
}

static void it_names_its_kernel_and_its_fallbacks(void **state) {
    (void)state;
    static const dtype types[] = {DTYPE_F16, DTYPE_BF16, DTYPE_F32, DTYPE_F64, DTYPE_I8};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        result *notes = engine_run(product_create(types[i], 37, 70, 1100, i), 2);
        assert_contains(notes->library, kernel_best(types[i])->name);
        assert_int_equal(has_label(notes, "widened to f32"),
                         types[i] != DTYPE_F32 && strstr(notes->library, " f32"));
        assert_int_equal(has_label(notes, "untuned kernel"), !native_is_tuned(types[i]));
        result_destroy(notes);
    }
}

static void it_says_when_threads_have_no_work(void **state) {
    (void)state;
    result *notes = engine_run(product_create(DTYPE_F32, 1, 1, 1, 0), 8);
    assert_true(has_label(notes, "work for 1 of 8 threads"));
    result_destroy(notes);
}

static void it_refuses_types_that_no_cpu_has(void **state) {
    (void)state;
    engine_request request = {
        .call = {.m = 8, .n = 8, .k = 8, .type = DTYPE_FP8, .out_type = DTYPE_F32}, .threads = 1};
    double bytes = 0;
    assert_int_equal(native_engine.check(&request, &bytes), STATUS_UNSUPPORTED);
    assert_contains(error_text(), "fp8");
    assert_false(native_is_tuned(DTYPE_FP8));
    request.call.type = request.call.out_type = DTYPE_F16;
    assert_int_equal(native_engine.check(&request, &bytes), STATUS_UNSUPPORTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_names_its_kernel_and_its_fallbacks),
        cmocka_unit_test(it_says_when_threads_have_no_work),
        cmocka_unit_test(it_refuses_types_that_no_cpu_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
