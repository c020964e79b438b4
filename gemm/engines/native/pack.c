#include "gemm/engines/native/pack.h"

#include <string.h>

/* A strip is this many rows of words. It is read from end to end while the next is prefetched,
 * since stored rows are too short and too far apart for the hardware to see a stream. */
enum { STRIP_ROWS = 16, PATCH_WORDS = 64 };

static void block_prefetch(block part) {
    size_t size = word_traits_of(part.format).element_bytes;
    size_t rows = part.along_k ? part.lines : part.depth;
    size_t bytes = (part.along_k ? part.depth : part.lines) * size;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = 0; at < bytes; at += CACHE_LINE)
            __builtin_prefetch(part.first + row * part.stride + at, 0, 2);
}

/* Up to `rows` rows of `words` words, as words_convert would lay them out. */
static block block_patch(block whole, size_t row, size_t rows, size_t word, size_t words) {
    size_t each = word_traits_of(whole.format).elements;
    return whole.along_k ? block_part(whole, row, rows, word * each, words * each)
                         : block_part(whole, word, words, row * each, rows * each);
}

static void patch_transpose(block patch, char *to, size_t stride) {
    _Alignas(CACHE_LINE) char words[STRIP_ROWS * PATCH_WORDS * sizeof(double)];
    size_t bytes = word_traits_of(patch.format).bytes, steps = block_steps(patch);
    words_convert(patch, words, PATCH_WORDS * bytes);
    words_transpose(words, PATCH_WORDS * bytes, patch.along_k ? patch.lines : steps,
                    patch.along_k ? steps : patch.lines, bytes, to, stride);
}

/* Where words go: lines in groups of `width`, and within a group either line by line or step by
 * step. */
typedef struct arrangement {
    size_t width, group_stride, row_stride;
    bool by_line;
} arrangement;

static void block_pack(block from, char *to, arrangement as) {
    size_t bytes = word_traits_of(from.format).bytes, steps = block_steps(from);
    size_t rows = from.along_k ? from.lines : steps, length = from.along_k ? steps : from.lines;
    /* A patch never straddles two groups. */
    size_t high = from.along_k ? size_min(STRIP_ROWS, as.width) : STRIP_ROWS;
    size_t wide = from.along_k ? PATCH_WORDS : size_min(PATCH_WORDS, as.width);
    for (size_t row = 0; row < rows; row += high)
        for (size_t word = 0; word < length; word += wide) {
            if (row + high < rows)
                block_prefetch(block_patch(from, row + high, high, word, wide));
            size_t line = from.along_k ? row : word, step = from.along_k ? word : row;
            char *at = to + line / as.width * as.group_stride;
            line %= as.width;
            at += as.by_line ? line * as.row_stride + step * bytes
                             : step * as.row_stride + line * bytes;
            block patch = block_patch(from, row, high, word, wide);
            if (from.along_k == as.by_line)
                words_convert(patch, at, as.row_stride);
            else
                patch_transpose(patch, at, as.row_stride);
        }
}

void pack_rows(block from, char *to, size_t stride) {
    block_pack(from, to, (arrangement){from.lines, 0, stride, true});
}

void pack_panels(block from, size_t width, char *to, size_t stride) {
    size_t step_bytes = width * word_traits_of(from.format).bytes;
    if (from.lines % width)
        memset(to + from.lines / width * stride, 0, block_steps(from) * step_bytes);
    block_pack(from, to, (arrangement){width, stride, step_bytes, false});
}
