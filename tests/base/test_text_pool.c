#include "base/alloc.h"
#include "base/text_pool.h"

#include "tests/unit.h"

#include <stdlib.h>

enum { COUNT = 50000, LONGER_THAN_A_BLOCK = 3 << 20 };

static void each_text_keeps_one_copy_as_the_pool_grows(void **state) {
    (void)state;
    text_pool *pool = text_pool_create();
    const char **first = xcalloc(COUNT, sizeof *first);
    for (int pass = 0; pass < 2; pass++)
        for (int i = 0; i < COUNT; i++) {
            char *text = xformat("%*d", i == COUNT / 2 ? LONGER_THAN_A_BLOCK : 60, i);
            const char *copy = text_pool_intern(pool, text);
            assert_string_equal(copy, text);
            if (pass == 0)
                first[i] = copy;
            else
                assert_ptr_equal(copy, first[i]);
            free(text);
        }
    assert_null(text_pool_intern(pool, NULL));
    assert_string_equal(text_pool_intern(pool, ""), "");
    free((void *)first);
    text_pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_text_keeps_one_copy_as_the_pool_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
