/* The microkernels read words: 4 bytes (8 for f64) that hold as many neighbours along K as one lane
 * of an instruction multiplies. These are their formats, and the inner loops that make them from an
 * operand. Strides are in bytes. */
#pragma once

#include "base/dtype.h"
#include "gemm/engines/native/sizes.h"

typedef enum word_format {
    WORD_F32,
    WORD_F64,
    WORD_F16_WIDE,  /* one, as f32 */
    WORD_BF16_WIDE, /* likewise */
    WORD_BF16_PAIR,
    WORD_I8_WIDE_PAIR, /* two, as i16 */
    WORD_I8_QUAD,
    WORD_I8_QUAD_OFFSET, /* four, each plus 128 */
} word_format;

typedef struct word_traits {
    size_t element_bytes; /* in the operand */
    size_t elements;      /* in a word */
    size_t bytes;
    bool verbatim;          /* a run of elements along K is already a run of words */
    const char *widened_to; /* or NULL */
} word_traits;

static inline word_traits word_traits_of(word_format format) {
    switch (format) {
    case WORD_F32:
        return (word_traits){4, 1, 4, true, NULL};
    case WORD_F64:
        return (word_traits){8, 1, 8, true, NULL};
    case WORD_F16_WIDE:
    case WORD_BF16_WIDE:
        return (word_traits){2, 1, 4, false, "f32"};
    case WORD_BF16_PAIR:
        return (word_traits){2, 2, 4, true, NULL};
    case WORD_I8_WIDE_PAIR:
        return (word_traits){1, 2, 4, false, "i16"};
    default:
        return (word_traits){1, 4, 4, format == WORD_I8_QUAD, NULL};
    }
}

/* Part of an operand. Its lines are rows of A or columns of B, and its depth runs along K. */
typedef struct block {
    word_format format;
    const char *first;
    size_t stride; /* bytes from one stored row to the next */
    bool along_k;  /* a stored row is one line; or else it is one depth of every line */
    size_t lines;
    size_t depth; /* in elements; zeros complete the last word */
} block;

/* What starts at that line and depth, cut to the block's own edges. */
static inline block block_part(block whole, size_t line, size_t lines, size_t deep, size_t depth) {
    size_t size = word_traits_of(whole.format).element_bytes;
    block part = whole;
    part.first +=
        whole.along_k ? line * whole.stride + deep * size : deep * whole.stride + line * size;
    part.lines = size_min(lines, whole.lines - line);
    part.depth = size_min(depth, whole.depth - deep);
    return part;
}

/* Words in one line. */
static inline size_t block_steps(block part) {
    return size_divide_up(part.depth, word_traits_of(part.format).elements);
}

/* Turns a block into words, and keeps its orientation: a row of `to` is a line if the block is
 * stored along K, or else a step. */
void words_convert(block from, char *to, size_t stride);
void words_transpose(const char *from, size_t from_stride, size_t rows, size_t columns,
                     size_t word_bytes, char *to, size_t to_stride);

#ifdef __x86_64__
/* The same for 4-byte words, on whole vectors of them only: a row's length, and both sides of a
 * transposition, are multiples of this. AVX-512 would add nothing to loops that wait for memory. */
enum { AVX2_WORDS = 8 };
void words_convert_avx2(block from, char *to, size_t stride);
void words_transpose_avx2(const char *from, size_t from_stride, size_t rows, size_t columns,
                          char *to, size_t to_stride);
#endif
