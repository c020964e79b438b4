/* Defines the data that ranks exchange, and the loops that write and check it. Both host code and
 * GPU code include this file. Every element depends on the round, the sender, the block and the
 * position, so data that is old, misplaced or from another rank is wrong. */
#pragma once

#include "base/random.h"

#include <stdbool.h>

typedef uint32_t __attribute__((may_alias)) payload_word;

/* A span is `repeats` buffers, each of `blocks` blocks of `count` elements. */
typedef struct payload_span {
    payload_word *memory;
    uint64_t repeats, stride, blocks, count;
    uint64_t key; /* of the round */
    /* Block b holds what rank `sender + b * sender_step` has in its block `part + b * part_step`.
     */
    uint32_t sender, sender_step, part, part_step;
    /* If `summed` is not 0, an element is the sum over that many ranks from the sender on. Each
     * rank's term is an integer of `bits` bits and a sign. Otherwise it is 32 random bits. */
    uint32_t summed, bits;
} payload_span;

/* A tally counts the good elements, so that a check which never ran cannot pass. */
typedef struct payload_tally {
    unsigned long long good;
    unsigned long long from_first_bad; /* elements from the first bad one to the end, or 0 */
    /* The blocks from the lowest bad one to the end, and from the start to the highest. */
    unsigned long long from_lowest_block, to_highest_block;
} payload_tally;

PORTABLE uint64_t payload_elements(payload_span span) {
    return span.repeats * span.blocks * span.count;
}

/* The two random streams behind one block. */
typedef struct payload_keys {
    uint64_t first, last;
} payload_keys;

PORTABLE payload_keys payload_keys_of(payload_span span, uint64_t repeat, uint64_t block) {
    uint64_t key = random_draw(span.key + repeat, span.part + block * span.part_step);
    uint64_t sender = span.sender + block * span.sender_step;
    payload_keys keys = {random_draw(key, sender), random_draw(key, sender + span.summed)};
    return keys;
}

PORTABLE uint32_t payload_draw(uint64_t key, uint64_t index) {
    return random_mix32((uint32_t)index * 0x9e3779b9U + (uint32_t)key) ^
           (uint32_t)((key + index) >> 32);
}

/* Rank r's term is h(r) - h(r + 1), so the sum over n ranks is h(0) - h(n), and checking it costs
 * the same in a job of any size. No partial sum needs more than f32's 24 bits, so the order of the
 * additions makes no difference. */
PORTABLE uint32_t payload_at(payload_span span, payload_keys keys, uint64_t index) {
    uint32_t word = payload_draw(keys.first, index);
    if (!span.summed)
        return word;
    union {
        float number;
        uint32_t word;
    } sum = {(float)((int32_t)(word >> (32 - span.bits)) -
                     (int32_t)(payload_draw(keys.last, index) >> (32 - span.bits)))};
    return sum.word;
}

/* The threads form teams. The teams share the blocks, and a team's threads share the elements of
 * each of its blocks. */
typedef struct payload_share {
    uint64_t first_block, block_step, first_index, index_step;
} payload_share;

PORTABLE payload_share payload_share_of(payload_span span, uint64_t thread, uint64_t threads) {
    uint64_t size = threads < span.count ? threads : span.count, teams = threads / size;
    payload_share share = {thread / size < teams ? thread / size : span.repeats * span.blocks,
                           teams, threads == 1 ? 0 : thread % size, threads == 1 ? 1 : size};
    return share;
}

/* Writes the share of one thread among `threads`. */
PORTABLE void payload_span_write(payload_span span, uint64_t thread, uint64_t threads) {
    payload_share own = payload_share_of(span, thread, threads);
    for (uint64_t at = own.first_block; at < span.repeats * span.blocks; at += own.block_step) {
        uint64_t repeat = at / span.blocks, block = at % span.blocks;
        payload_word *words = span.memory + repeat * span.stride + block * span.count;
        payload_keys keys = payload_keys_of(span, repeat, block);
        for (uint64_t i = own.first_index; i < span.count; i += own.index_step)
            words[i] = payload_at(span, keys, i);
    }
}

PORTABLE void payload_raise(unsigned long long *highest, uint64_t value) {
    if (value > *highest)
        *highest = value;
}

PORTABLE payload_tally payload_span_check(payload_span span, uint64_t thread, uint64_t threads) {
    payload_share own = payload_share_of(span, thread, threads);
    payload_tally tally = {0, 0, 0, 0};
    for (uint64_t at = own.first_block; at < span.repeats * span.blocks; at += own.block_step) {
        uint64_t repeat = at / span.blocks, block = at % span.blocks, seen = 0, bad = 0;
        const payload_word *words = span.memory + repeat * span.stride + block * span.count;
        payload_keys keys = payload_keys_of(span, repeat, block);
        for (uint64_t i = own.first_index; i < span.count; i += own.index_step, seen++)
            bad += words[i] != payload_at(span, keys, i);
        tally.good += seen - bad;
        if (!bad)
            continue;
        uint64_t first = own.first_index;
        while (first + own.index_step < span.count && words[first] == payload_at(span, keys, first))
            first += own.index_step;
        payload_raise(&tally.from_first_bad, payload_elements(span) - at * span.count - first);
        payload_raise(&tally.from_lowest_block, span.blocks - block);
        payload_raise(&tally.to_highest_block, block + 1);
    }
    return tally;
}
