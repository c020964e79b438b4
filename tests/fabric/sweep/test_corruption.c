/* Which rank the wrong data of a round is held against. */
#include "fabric/sweep/corruption.h"
#include "tests/unit.h"

#define CULPRIT(op, ranks, ...)                              \
    corruption_culprit(op, ranks, (sighting[]){__VA_ARGS__}, \
                       sizeof((sighting[]){__VA_ARGS__}) / sizeof(sighting))

static void test_a_rank_is_blamed_when_the_others_clear_its_peers(void **state) {
    (void)state;
    assert_int_equal(CULPRIT(OP_ALL_REDUCE, 3, {2, SENDER_UNKNOWN}), 2);
    assert_int_equal(CULPRIT(OP_ALL_TO_ALL, 4, {2, SENDER_SEVERAL}), 2);
    assert_int_equal(CULPRIT(OP_ALL_TO_ALL, 4, {2, 2}), 2);
    assert_int_equal(CULPRIT(OP_ALL_TO_ALL, 4, {0, 3}, {2, 3}), 3);
    assert_int_equal(CULPRIT(OP_ALL_GATHER, 4, {0, 3}, {1, 3}, {2, 3}), 3);
}

static void test_nobody_is_blamed_when_two_ranks_could_be_at_fault(void **state) {
    (void)state;
    assert_int_equal(CULPRIT(OP_ALL_REDUCE, 2, {1, SENDER_UNKNOWN}), NOBODY);
    assert_int_equal(CULPRIT(OP_ALL_REDUCE, 8, {1, SENDER_UNKNOWN}, {2, SENDER_UNKNOWN}), NOBODY);
    assert_int_equal(CULPRIT(OP_REDUCE_SCATTER, 8, {1, SENDER_UNKNOWN}), NOBODY);
    assert_int_equal(CULPRIT(OP_SEND_RECEIVE, 8, {1, 0}), NOBODY);
    assert_int_equal(CULPRIT(OP_ALL_TO_ALL, 8, {1, 5}), NOBODY);
    assert_int_equal(CULPRIT(OP_ALL_TO_ALL, 8, {1, 5}, {2, 6}), NOBODY);
    assert_int_equal(CULPRIT(OP_ALL_GATHER, 8, {6, 0}, {7, 0}), NOBODY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_rank_is_blamed_when_the_others_clear_its_peers),
        cmocka_unit_test(test_nobody_is_blamed_when_two_ranks_could_be_at_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
