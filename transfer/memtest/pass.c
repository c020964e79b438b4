#include "transfer/memtest/pass.h"

#include "base/alloc.h"
#include "base/random.h"
#include "transfer/memtest/region.h"

/* This is not a round size, so that the code for a ragged end is proved too. */
enum { PROOF_BYTES = (32 << 10) + 3 * MEMTEST_UNIT_BYTES };

/* Each pass takes the next of these. They alternate bits in runs of 1, 2, 4, 8, 16 and 32. */
static const uint64_t stripes[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                   0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};

memtest_sweep pass_sweep(uint64_t seed, int64_t pass, int index) {
    const memtest_data random = {.kind = MEMTEST_RANDOM,
                                 .seed = (uint32_t)random_draw(seed, (uint64_t)pass)};
    const memtest_data zeros = {.kind = MEMTEST_FIXED};
    const memtest_data striped = {.kind = MEMTEST_FIXED,
                                  .flip = stripes[(size_t)pass % COUNT_OF(stripes)]};
    const memtest_sweep sweeps[PASS_SWEEPS] = {
        {.expected = pass_resting_data, .next = random},
        {.expected = random, .next = memtest_complement(random)},
        {.expected = memtest_complement(random), .next = random, .descending = true},
        {.expected = random, .next = zeros},
        {.expected = zeros, .next = memtest_complement(zeros)},
        {.expected = memtest_complement(zeros), .next = striped},
        {.expected = striped, .next = memtest_complement(striped)},
        {.expected = memtest_complement(striped), .next = pass_resting_data},
    };
    return sweeps[index];
}

const char *pass_test_name(const memtest_sweep *sweep) {
    memtest_kind kind = sweep->expected.kind;
    return kind == MEMTEST_ADDRESS  ? "own address"
           : kind == MEMTEST_RANDOM ? "moving inversions"
                                    : "fixed patterns";
}

static status prove_sweep(const region *buffer, memtest_sweep sweep) {
    memtest_tally tally = {0};
    status outcome = region_write(buffer, memtest_complement(sweep.expected), region_whole(buffer));
    if (outcome == STATUS_OK)
        outcome = region_sweep(buffer, &sweep, region_whole(buffer), &tally);
    unsigned long long words = buffer->bytes / MEMTEST_WORD_BYTES;
    if (outcome == STATUS_OK && (tally.wrong_words != words || tally.wrong_bits != UINT64_MAX))
        return fail(STATUS_WRONG,
                    "the test on the device cannot be trusted: given %llu words with every bit "
                    "wrong, it found %llu, and the bits 0x%016llx",
                    words, tally.wrong_words, tally.wrong_bits);
    return outcome;
}

status pass_prove_sweeps(sweeper *runner, uint64_t seed) {
    region buffer = {.sweeper = runner};
    status outcome = region_add(&buffer, PROOF_BYTES);
    for (int i = 0; outcome == STATUS_OK && i < PASS_SWEEPS; i++)
        outcome = prove_sweep(&buffer, pass_sweep(seed, 0, i));
    if (outcome == STATUS_OK)
        outcome = prove_sweep(&buffer, (memtest_sweep){.expected = pass_resting_data});
    status_keeper first = {0};
    status_keep(&first, outcome);
    status_keep(&first, region_release(&buffer));
    return status_kept(&first);
}
