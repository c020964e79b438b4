/* Defines the data of a memory test, and one sweep through memory. Both host code and GPU code
 * include this file. */
#pragma once

#include "base/portable.h"

#include <stdbool.h>
#include <stdint.h>

/* Data is made and compared in words. Memory is read and written in units of two words. */
enum { MEMTEST_WORD_BYTES = 8, MEMTEST_UNIT_BYTES = 16 };

typedef enum memtest_kind {
    MEMTEST_NONE,    /* the sweep does not read, or does not write */
    MEMTEST_FIXED,   /* every word is 0 */
    MEMTEST_ADDRESS, /* every word is its own offset in the tested memory */
    MEMTEST_RANDOM,
} memtest_kind;

typedef struct memtest_data {
    uint64_t flip; /* is XORed into every word */
    uint32_t seed; /* of random data */
    memtest_kind kind;
} memtest_data;

/* A sweep reads each word, compares it with `expected`, and then writes `next` in its place. */
typedef struct memtest_sweep {
    memtest_data expected, next;
    bool descending;
} memtest_sweep;

/* A span is a contiguous part of the tested memory. Its numbers are multiples of a unit. */
typedef struct memtest_span {
    void *memory;
    uint64_t offset, bytes;
} memtest_span;

/* A tally records what sweeps saw. It counts the bytes swept, so that a sweep which never ran, and
 * left the tally zeroed, cannot pass. */
typedef struct memtest_tally {
    unsigned long long swept_bytes, wrong_words;
    unsigned long long wrong_bits; /* has each bit set that was wrong in any word */
    /* These describe the first wrong word that was met. */
    unsigned long long offset, found;
} memtest_tally;

/* Random data comes from a counter that rises by MEMTEST_STEP for each word. The XOR of its two
 * halves is hashed by a multiplication and a shift, and the hash is XORed into both halves. That is
 * cheaper than random_mix64, and vector units can do it. It can be undone, so no two words of the
 * same data are equal. The constants are those of base/random.h. */
#define MEMTEST_STEP 0x9e3779b97f4a7c15ULL
#define MEMTEST_FACTOR 0x7feb352dU

/* Returns what word number `index` of the tested memory is made from. */
PORTABLE uint64_t memtest_counter(memtest_data data, uint64_t index) {
    if (data.kind == MEMTEST_RANDOM)
        return ((uint64_t)data.seed << 32) + index * MEMTEST_STEP;
    return data.kind == MEMTEST_ADDRESS ? index * MEMTEST_WORD_BYTES : 0;
}

PORTABLE uint64_t memtest_word(memtest_data data, uint64_t index) {
    uint64_t word = memtest_counter(data, index);
    if (data.kind == MEMTEST_RANDOM) {
        uint32_t hash = ((uint32_t)word ^ (uint32_t)(word >> 32)) * MEMTEST_FACTOR;
        hash ^= hash >> 16;
        word ^= (uint64_t)hash << 32 | hash;
    }
    return word ^ data.flip;
}

PORTABLE memtest_data memtest_complement(memtest_data data) {
    data.flip = ~data.flip;
    return data;
}

/* Adds word number `index` to the tally if it is wrong. */
PORTABLE void memtest_compare(memtest_tally *sum, memtest_data expected, uint64_t index,
                              uint64_t found) {
    uint64_t difference = found ^ memtest_word(expected, index);
    if (!difference)
        return;
    if (sum->wrong_words++ == 0) {
        sum->offset = index * MEMTEST_WORD_BYTES;
        sum->found = found;
    }
    sum->wrong_bits |= difference;
}

PORTABLE void memtest_tally_add(memtest_tally *sum, memtest_tally later) {
    if (sum->wrong_words == 0) {
        sum->offset = later.offset;
        sum->found = later.found;
    }
    sum->swept_bytes += later.swept_bytes;
    sum->wrong_words += later.wrong_words;
    sum->wrong_bits |= later.wrong_bits;
}
