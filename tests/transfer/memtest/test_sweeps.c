/* The data of a pass, and the sweeps of host memory. */
#include "device/cpu/cpu.h"
#include "transfer/memtest/pass.h"
#include "transfer/memtest/region.h"

#include "tests/unit.h"

enum { SEED = 7, THREADS = 3, WORD_BITS = 64 };
/* These chunks have whole blocks, ragged ends, and fewer blocks than there are threads. */
static const uint64_t chunk_sizes[] = {1024, 16, 2000, 304};

static stream queue;
static sweeper runner;
static region memory;

static int open_memory(void **state) {
    (void)state;
    queue.device = cpu_device();
    runner = (sweeper){.engine = &cpu_memtest_engine, .queue = &queue, .threads = THREADS};
    memory = (region){.sweeper = &runner};
    assert_ok(runner.engine->open(&runner));
    runner.batch_bytes = 1;
    for (size_t i = 0; i < COUNT_OF(chunk_sizes); i++)
        assert_ok(region_add(&memory, chunk_sizes[i]));
    return 0;
}

static int close_memory(void **state) {
    (void)state;
    assert_ok(region_release(&memory));
    assert_ok(runner.engine->close(&runner));
    return 0;
}

static uint64_t *word_at(uint64_t index) {
    return (uint64_t *)(uintptr_t)region_address(&memory, index * MEMTEST_WORD_BYTES);
}

static void assert_same_data(memtest_data one, memtest_data other) {
    assert_true(one.kind == other.kind && one.seed == other.seed && one.flip == other.flip);
}

static void each_sweep_checks_what_the_last_one_wrote(void **state) {
    (void)state;
    memtest_data held = pass_resting_data;
    for (int64_t pass = 0; pass < 8; pass++)
        for (int i = 0; i < PASS_SWEEPS; i++) {
            memtest_sweep sweep = pass_sweep(SEED, pass, i);
            assert_int_not_equal(sweep.expected.kind, MEMTEST_NONE);
            assert_same_data(sweep.expected, held);
            held = sweep.next;
        }
    assert_same_data(held, pass_resting_data);
}

static void assert_unrelated(memtest_data one, memtest_data other, uint64_t distance) {
    enum { WORDS = 20000 };
    for (int bit = 0; bit < WORD_BITS; bit++) {
        uint64_t differing = 0;
        for (uint64_t i = 0; i < WORDS; i++)
            differing += (memtest_word(one, i) ^ memtest_word(other, i + distance)) >> bit & 1;
        assert_in_range(differing, WORDS * 45 / 100, WORDS * 55 / 100);
    }
}

static void random_data_is_new_for_each_word_pass_and_seed(void **state) {
    (void)state;
    memtest_data data = pass_sweep(SEED, 0, 0).next;
    assert_unrelated(data, (memtest_data){.kind = MEMTEST_FIXED}, 0);
    assert_unrelated(data, data, 1);
    assert_unrelated(data, pass_sweep(SEED, 1, 0).next, 0);
    assert_unrelated(data, pass_sweep(SEED + 1, 0, 0).next, 0);
}

static void addresses_beyond_4_gib_keep_their_upper_bits(void **state) {
    (void)state;
    memtest_span span = memory.chunks[2];
    span.offset = ((uint64_t)1 << 40) - 1008;
    for (int i = 0; i < PASS_SWEEPS; i++) {
        memtest_data data = pass_sweep(SEED, 0, i).next;
        assert_ok(runner.engine->sweep(&runner, &(memtest_sweep){.next = data}, span));
        for (uint64_t at = 0; at < span.bytes; at += MEMTEST_WORD_BYTES) {
            uint64_t word = ((uint64_t *)span.memory)[at / MEMTEST_WORD_BYTES];
            assert_int_equal(word, memtest_word(data, (span.offset + at) / MEMTEST_WORD_BYTES));
            assert_true(data.kind != MEMTEST_ADDRESS || word == span.offset + at);
        }
    }
}

static void every_sweep_finds_one_bit_in_any_word(void **state) {
    (void)state;
    uint64_t words = memory.bytes / MEMTEST_WORD_BYTES;
    for (int i = 0; i < PASS_SWEEPS; i++) {
        memtest_sweep sweep = pass_sweep(SEED, 1, i);
        for (uint64_t index = 0; index < words; index++) {
            uint64_t bit = (uint64_t)1 << (index + (uint64_t)i) % WORD_BITS;
            assert_ok(region_write(&memory, sweep.expected, region_whole(&memory)));
            uint64_t planted = *word_at(index) ^= bit;
            memtest_tally tally = {0};
            assert_ok(region_sweep(&memory, &sweep, region_whole(&memory), &tally));
            assert_int_equal(tally.wrong_words, 1);
            assert_int_equal(tally.offset, index * MEMTEST_WORD_BYTES);
            assert_int_equal(tally.found, planted);
            assert_int_equal(tally.wrong_bits, bit);
        }
        for (uint64_t index = 0; index < words; index++)
            assert_int_equal(*word_at(index), memtest_word(sweep.next, index));
    }
}

static void a_descending_sweep_starts_at_the_top(void **state) {
    (void)state;
    memtest_sweep sweep = {.expected = pass_resting_data, .descending = true};
    uint64_t top = memory.bytes / MEMTEST_WORD_BYTES - 1;
    assert_ok(region_write(&memory, sweep.expected, region_whole(&memory)));
    *word_at(0) ^= 1;
    *word_at(top) ^= 1;
    memtest_tally tally = {0};
    assert_ok(region_sweep(&memory, &sweep, region_whole(&memory), &tally));
    assert_int_equal(tally.wrong_words, 2);
    assert_int_equal(tally.offset, top * MEMTEST_WORD_BYTES);
}

static status sweep_blind_to_random_data(sweeper *self, const memtest_sweep *sweep,
                                         memtest_span span) {
    memtest_sweep blind = *sweep;
    if (blind.expected.kind == MEMTEST_RANDOM)
        blind.expected.kind = MEMTEST_NONE;
    return cpu_memtest_engine.sweep(self, &blind, span);
}

static void a_sweep_that_compares_nothing_fails_its_proof(void **state) {
    (void)state;
    assert_ok(pass_prove_sweeps(&runner, SEED));
    memtest_engine broken = cpu_memtest_engine;
    broken.sweep = sweep_blind_to_random_data;
    sweeper blind = runner;
    blind.engine = &broken;
    assert_int_equal(pass_prove_sweeps(&blind, SEED), STATUS_WRONG);
    assert_contains(error_text(), "cannot be trusted");
}

#define WITH_MEMORY(test) cmocka_unit_test_setup_teardown(test, open_memory, close_memory)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_sweep_checks_what_the_last_one_wrote),
        cmocka_unit_test(random_data_is_new_for_each_word_pass_and_seed),
        WITH_MEMORY(addresses_beyond_4_gib_keep_their_upper_bits),
        WITH_MEMORY(every_sweep_finds_one_bit_in_any_word),
        WITH_MEMORY(a_descending_sweep_starts_at_the_top),
        WITH_MEMORY(a_sweep_that_compares_nothing_fails_its_proof),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
