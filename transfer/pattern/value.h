/* Defines the bytes of a pattern, and the loops that fill and check memory. Both host code and GPU
 * code include this file. */
#pragma once

#include "base/random.h"
#include "transfer/element.h"

#include <stdbool.h>
#include <stddef.h>

/* A pattern is an endless sequence of bytes that depend on their position and do not compress. */
typedef struct pattern {
    uint64_t key;
    uint64_t flip; /* is XORed into every word; all ones in a poison pattern */
    /* If this is not 0, the bytes form elements of `type` that hold integers of this many bits. */
    unsigned number_bits;
    element_type type;
} pattern;

/* A span is memory that holds, or should hold, the pattern's bytes from `offset` on. */
typedef struct pattern_span {
    pattern data;
    uint64_t offset;
    unsigned char *memory;
    uint64_t bytes;
} pattern_span;

/* A tally records what a check saw. It counts the good bytes, so that a check which never ran, and
 * left the tally zeroed, cannot pass. */
typedef struct pattern_tally {
    unsigned long long good_bytes;
    unsigned long long from_first_bad; /* bytes from the first bad one to the end; 0 if none is */
} pattern_tally;

typedef uint64_t __attribute__((may_alias)) pattern_word;

PORTABLE uint64_t pattern_draw(pattern data, uint64_t index) {
    return random_mix64(data.key + index * 0x9e3779b97f4a7c15ULL);
}

PORTABLE uint64_t pattern_word_at(pattern data, uint64_t index) {
    if (!data.number_bits)
        return pattern_draw(data, index) ^ data.flip;
    unsigned width = element_bytes(data.type), count = 8 / width;
    uint64_t word = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t number = pattern_draw(data, index * count + i) >> (64 - data.number_bits);
        word |= element_encode(data.type, number) << (8 * width * i);
    }
    return word ^ data.flip;
}

/* Returns the eight bytes that start at any offset, with the first in the lowest bits. */
PORTABLE uint64_t pattern_bytes_at(pattern data, uint64_t offset) {
    uint64_t word = pattern_word_at(data, offset / 8), shift = offset % 8 * 8;
    return shift ? word >> shift | pattern_word_at(data, offset / 8 + 1) << (64 - shift) : word;
}

/* A span consists of `head` unaligned bytes, then `words` aligned words, then a tail of unaligned
 * bytes. `unaligned` counts the head and the tail together. */
typedef struct pattern_split {
    uint64_t head, words, unaligned;
} pattern_split;

PORTABLE pattern_split pattern_split_of(pattern_span span) {
    uint64_t to_word = (0 - (uintptr_t)span.memory) % 8;
    uint64_t head = to_word < span.bytes ? to_word : span.bytes, words = (span.bytes - head) / 8;
    pattern_split split = {head, words, span.bytes - 8 * words};
    return split;
}

PORTABLE uint64_t pattern_unaligned_position(pattern_split split, uint64_t index) {
    return index < split.head ? index : index + 8 * split.words;
}

/* Returns the aligned word number `index` of a span. Most spans are plain: they hold no numbers,
 * and their words are the pattern's own. Each loop is compiled once for those, without any branch.
 */
PORTABLE uint64_t pattern_span_word(pattern_span span, pattern_split split, uint64_t index,
                                    bool plain) {
    uint64_t start = span.offset + split.head;
    return plain ? pattern_draw(span.data, start / 8 + index) ^ span.data.flip
                 : pattern_bytes_at(span.data, start + 8 * index);
}

PORTABLE bool pattern_span_is_plain(pattern_span span, pattern_split split) {
    return !span.data.number_bits && (span.offset + split.head) % 8 == 0;
}

PORTABLE void pattern_words_fill(pattern_span span, pattern_split split, uint64_t first,
                                 uint64_t step, bool plain) {
    pattern_word *words = (pattern_word *)(span.memory + split.head);
    for (uint64_t i = first; i < split.words; i += step)
        words[i] = pattern_span_word(span, split, i, plain);
}

/* Fills the share of thread number `first` among `step` threads. */
PORTABLE void pattern_span_fill(pattern_span span, uint64_t first, uint64_t step) {
    pattern_split split = pattern_split_of(span);
    if (pattern_span_is_plain(span, split))
        pattern_words_fill(span, split, first, step, true);
    else
        pattern_words_fill(span, split, first, step, false);
    for (uint64_t i = first; i < split.unaligned; i += step) {
        uint64_t at = pattern_unaligned_position(split, i);
        span.memory[at] = (unsigned char)pattern_bytes_at(span.data, span.offset + at);
    }
}

/* Adds `width` bytes, which start `left` bytes before the end of the span, to the tally.
 * `difference` has a bit set for each bit of theirs that is wrong. */
PORTABLE void pattern_tally_add(pattern_tally *tally, uint64_t difference, unsigned width,
                                uint64_t left) {
    if (!difference) {
        tally->good_bytes += width;
        return;
    }
    for (unsigned i = 0; i < width; i++, difference >>= 8)
        if (!(difference & 0xff))
            tally->good_bytes++;
        else if (left - i > tally->from_first_bad)
            tally->from_first_bad = left - i;
}

PORTABLE pattern_tally pattern_words_check(pattern_span span, pattern_split split, uint64_t first,
                                           uint64_t step, bool plain) {
    const pattern_word *words = (const pattern_word *)(span.memory + split.head);
    pattern_tally tally = {0, 0};
    for (uint64_t i = first; i < split.words; i += step)
        pattern_tally_add(&tally, words[i] ^ pattern_span_word(span, split, i, plain), 8,
                          span.bytes - split.head - 8 * i);
    return tally;
}

PORTABLE pattern_tally pattern_span_check(pattern_span span, uint64_t first, uint64_t step) {
    pattern_split split = pattern_split_of(span);
    pattern_tally tally = pattern_span_is_plain(span, split)
                              ? pattern_words_check(span, split, first, step, true)
                              : pattern_words_check(span, split, first, step, false);
    for (uint64_t i = first; i < split.unaligned; i += step) {
        uint64_t at = pattern_unaligned_position(split, i);
        unsigned char wanted = (unsigned char)pattern_bytes_at(span.data, span.offset + at);
        pattern_tally_add(&tally, span.memory[at] ^ wanted, 1, span.bytes - at);
    }
    return tally;
}
