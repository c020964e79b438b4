#include "gemm/engines/native/pack.h"

#include <string.h>

/* A block is packed in patches of at most this many rows and words. While one patch is packed, the
 * one below it is prefetched, because the stored rows are too short and too far apart for the
 * hardware's prefetcher to follow. */
enum { PATCH_ROWS = 16, PATCH_WORDS = 64 };

static void block_prefetch(block part) {
    size_t size = word_traits_of(part.format).element_bytes;
    size_t rows = part.along_k ? part.lines : part.depth;
    size_t bytes = (part.along_k ? part.depth : part.lines) * size;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = 0; at < bytes; at += CACHE_LINE)
            __builtin_prefetch(part.first + row * part.stride + at, 0, 2);
}

/* Returns the part of a block from which words_convert makes up to `rows` rows of `words` words. */
static block block_patch(block whole, size_t row, size_t rows, size_t word, size_t words) {
    size_t word_elements = word_traits_of(whole.format).elements;
    return whole.along_k
               ? block_part(whole, row, rows, word * word_elements, words * word_elements)
               : block_part(whole, word, words, row * word_elements, rows * word_elements);
}

static void patch_transpose(block patch, char *to, size_t stride) {
    _Alignas(CACHE_LINE) char words[PATCH_ROWS * PATCH_WORDS * sizeof(double)];
    size_t bytes = word_traits_of(patch.format).bytes, steps = block_steps(patch);
    words_convert(patch, words, PATCH_WORDS * bytes);
    words_transpose(words, PATCH_WORDS * bytes, patch.along_k ? patch.lines : steps,
                    patch.along_k ? steps : patch.lines, bytes, to, stride);
}

/* Packed lines form groups of `width`. A group is stored line by line if `by_line` is set, and
 * otherwise step by step. */
typedef struct packed_layout {
    size_t width, group_stride, row_stride;
    bool by_line;
} packed_layout;

static void block_pack(block from, char *to, packed_layout layout) {
    size_t bytes = word_traits_of(from.format).bytes, steps = block_steps(from);
    size_t rows = from.along_k ? from.lines : steps, length = from.along_k ? steps : from.lines;
    /* A patch never straddles two groups. */
    size_t patch_rows = from.along_k ? size_min(PATCH_ROWS, layout.width) : PATCH_ROWS;
    size_t patch_words = from.along_k ? PATCH_WORDS : size_min(PATCH_WORDS, layout.width);
    for (size_t row = 0; row < rows; row += patch_rows)
        for (size_t word = 0; word < length; word += patch_words) {
            if (row + patch_rows < rows)
                block_prefetch(block_patch(from, row + patch_rows, patch_rows, word, patch_words));
            size_t line = from.along_k ? row : word, step = from.along_k ? word : row;
            char *at = to + line / layout.width * layout.group_stride;
            line %= layout.width;
            at += layout.by_line ? line * layout.row_stride + step * bytes
                                 : step * layout.row_stride + line * bytes;
            block patch = block_patch(from, row, patch_rows, word, patch_words);
            if (from.along_k == layout.by_line)
                words_convert(patch, at, layout.row_stride);
            else
                patch_transpose(patch, at, layout.row_stride);
        }
}

void pack_rows(block from, char *to, size_t stride) {
    block_pack(from, to, (packed_layout){from.lines, 0, stride, true});
}

void pack_panels(block from, size_t width, char *to, size_t stride) {
    size_t step_bytes = width * word_traits_of(from.format).bytes;
    if (from.lines % width)
        memset(to + from.lines / width * stride, 0, block_steps(from) * step_bytes);
    block_pack(from, to, (packed_layout){width, stride, step_bytes, false});
}
