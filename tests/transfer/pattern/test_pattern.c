#include "transfer/pattern/pattern.h"
#include "transfer/streaming.h"

#include "tests/unit.h"

#include <stdio.h>

enum { ROOM = 4096, ROUNDS = 300, GUARD = 0xa5 };

static uint64_t draws;

static size_t below(size_t bound) {
    return (size_t)(random_draw(7, draws++) % bound);
}

static void a_part_equals_the_whole_at_any_offset_and_address(void **state) {
    (void)state;
    unsigned char whole[ROOM], part[ROOM + 16];
    pattern data = pattern_create(1, 2);
    pattern_fill(data, 0, whole, ROOM);
    for (int round = 0; round < ROUNDS; round++) {
        size_t offset = below(ROOM / 2), bytes = below(round % 2 ? 20 : ROOM / 2),
               at = 1 + below(8);
        memset(part, GUARD, sizeof part);
        pattern_fill(data, offset, part + at, bytes);
        assert_memory_equal(part + at, whole + offset, bytes);
        assert_true(part[at - 1] == GUARD && part[at + bytes] == GUARD);
        assert_ok(pattern_check(data, offset, part + at, bytes));
    }
}

static void the_first_wrong_byte_is_named(void **state) {
    thread_pool *workers = *state;
    unsigned char memory[ROOM + 8];
    pattern data = pattern_create(3, 0);
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char *start = memory + below(8);
        size_t bytes = 2 + below(round % 2 ? 20 : ROOM - 2), first = below(bytes - 1);
        uint64_t offset = ((uint64_t)1 << 40) + below(64);
        pattern_fill_parallel(workers, data, offset, start, bytes);
        assert_ok(pattern_check_parallel(workers, data, offset, start, bytes));
        start[first] ^= (unsigned char)(1 << below(8));
        start[first + 1 + below(bytes - first - 1)] ^= 0x80;
        char wanted[100];
        snprintf(wanted, sizeof wanted, "2 of %zu bytes are wrong, the first at offset %llu", bytes,
                 (unsigned long long)offset + first);
        assert_int_equal(pattern_check(data, offset, start, bytes), STATUS_WRONG);
        assert_string_equal(error_text(), wanted);
        assert_int_equal(pattern_check_parallel(workers, data, offset, start, bytes), STATUS_WRONG);
        assert_string_equal(error_text(), wanted);
    }
}

static void poison_is_wrong_in_every_byte(void **state) {
    (void)state;
    unsigned char memory[ROOM];
    pattern data = pattern_create(0, 0);
    const pattern kinds[] = {data, pattern_as_numbers(data, ELEMENT_F64, ELEMENT_U8)};
    for (int i = 0; i < 2; i++) {
        pattern_fill(pattern_poison(kinds[i]), 3, memory, ROOM);
        assert_int_equal(pattern_check(kinds[i], 3, memory, ROOM), STATUS_WRONG);
        assert_contains(error_text(), "4096 of 4096 bytes");
    }
}

static void data_from_elsewhere_does_not_pass(void **state) {
    (void)state;
    unsigned char memory[8];
    pattern data = pattern_create(1, 1);
    pattern_fill(data, 0, memory, sizeof memory);
    assert_int_equal(pattern_check(pattern_create(2, 1), 0, memory, 8), STATUS_WRONG);
    assert_int_equal(pattern_check(pattern_create(1, 2), 0, memory, 8), STATUS_WRONG);
    for (int bit = 0; bit < 64; bit++) /* a stuck address line */
        assert_int_equal(pattern_check(data, (uint64_t)1 << bit, memory, 8), STATUS_WRONG);
}

static void a_check_that_missed_bytes_does_not_pass(void **state) {
    (void)state;
    assert_int_equal(pattern_judge((pattern_tally){0}, 0, 64), STATUS_WRONG);
    assert_int_equal(pattern_judge((pattern_tally){.good_bytes = 63}, 0, 64), STATUS_WRONG);
}

static void numbers_convert_exactly(void **state) {
    (void)state;
    float reals[64];
    uint64_t wholes[64], seen = 0;
    pattern data = pattern_create(5, 0);
    pattern_fill(pattern_as_numbers(data, ELEMENT_F32, ELEMENT_U64), 0, reals, sizeof reals);
    for (int i = 0; i < 64; i++)
        seen |= wholes[i] = (uint64_t)reals[i];
    assert_int_equal(seen, 0xffffff);
    assert_ok(pattern_check(pattern_as_numbers(data, ELEMENT_U64, ELEMENT_F32), 0, wholes,
                            sizeof wholes));
}

static void a_streaming_copy_moves_its_bytes_and_no_others(void **state) {
    unsigned char from[ROOM + 64], to[ROOM + 80];
    pattern_fill(pattern_create(9, 0), 0, from, sizeof from);
    for (int round = 0; round < ROUNDS; round++) {
        size_t bytes = below(round % 2 ? 200 : ROOM), source = below(64), at = 1 + below(64);
        memset(to, GUARD, sizeof to);
        streaming_copy_parallel(*state, to + at, from + source, bytes, 1);
        assert_memory_equal(to + at, from + source, bytes);
        assert_true(to[at - 1] == GUARD && to[at + bytes] == GUARD);
    }
}

static int start_pool(void **state) {
    thread_pool *workers = NULL;
    status outcome = pool_create(3, &workers);
    *state = workers;
    return outcome;
}

static int end_pool(void **state) {
    pool_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_equals_the_whole_at_any_offset_and_address),
        cmocka_unit_test(the_first_wrong_byte_is_named),
        cmocka_unit_test(poison_is_wrong_in_every_byte),
        cmocka_unit_test(data_from_elsewhere_does_not_pass),
        cmocka_unit_test(a_check_that_missed_bytes_does_not_pass),
        cmocka_unit_test(numbers_convert_exactly),
        cmocka_unit_test(a_streaming_copy_moves_its_bytes_and_no_others),
    };
    return cmocka_run_group_tests(tests, start_pool, end_pool);
}
