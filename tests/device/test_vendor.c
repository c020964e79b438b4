/* None of this starts a driver, and it holds in a build without any GPU toolkit too. */
#include "device/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit.h"

#define UUID "01234567-89ab-cdef-0123-456789ABCDEF"

static void every_gpu_vendor_has_a_whole_row(void **state) {
    (void)state;
    for (const vendor *row = &vendors[FIRST_GPU_VENDOR]; row < vendors + VENDOR_COUNT; row++) {
        assert_true(row->id_prefix && row->uuid_tags && row->maker && row->pci_id);
        assert_true(row->driver && row->toolkit && row->hiding_variable && row->ordering_variable);
        if (!row->ops)
            continue;
        assert_true(row->ops->discover && row->ops->describe_driver);
        assert_true(row->ops->identify && row->ops->read_sensors);
        assert_true(!row->ops->open_sensors == !row->ops->close_sensors);
        assert_true(!row->ops->start_health == !row->ops->stop_health);
    }
}

static void every_vendors_ids_are_accepted_and_offered(void **state) {
    (void)state;
    for (const vendor *row = &vendors[FIRST_GPU_VENDOR]; row < vendors + VENDOR_COUNT; row++) {
        char *first = xformat("%s:0", row->id_prefix), *form = xformat("%s:N", row->id_prefix);
        assert_true(vendor_is_gpu_id(first));
        assert_true(inventory_name_is_valid(first));
        assert_non_null(strstr(FIRST_GPU_IDS, first));
        assert_non_null(strstr(GPU_ID_FORMS, form));
        free(form);
        free(first);
    }
}

static void nothing_else_is_a_gpus_id(void **state) {
    (void)state;
    static const char *const others[] = {
        "cpu", "host", "gpu", "cuda", "cudas:0", "node017:17470", ":0", "", NULL,
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(vendor_is_gpu_id(others[i]));
}

static void a_name_has_the_form_of_a_vendors(void **state) {
    (void)state;
    static const char *const valid[] = {"CUDA:7", "cuda7", "7", UUID, "GPU-" UUID, "mig-" UUID};
    static const char *const invalid[] = {
        "cuda", "cuda::7", "other:7", "GPU" UUID, "TPU-" UUID, "GPU-,MIG-" UUID, UUID "0",
    };
    for (size_t i = 0; i < COUNT_OF(valid); i++)
        assert_true(inventory_name_is_valid(valid[i]));
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        assert_false(inventory_name_is_valid(invalid[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_gpu_vendor_has_a_whole_row),
        cmocka_unit_test(every_vendors_ids_are_accepted_and_offered),
        cmocka_unit_test(nothing_else_is_a_gpus_id),
        cmocka_unit_test(a_name_has_the_form_of_a_vendors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
