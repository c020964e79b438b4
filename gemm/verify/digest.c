#include "gemm/verify/digest.h"

#include "base/random.h"

#include <string.h>

static uint64_t hash_word(uint64_t row_key, size_t offset, const char *from, size_t bytes) {
    uint64_t word = 0;
    memcpy(&word, from, bytes);
    return random_mix64(word + row_key + offset * 0x9e3779b97f4a7c15ULL);
}

uint64_t digest_of_row(size_t row, size_t offset, const char *part, size_t bytes) {
    uint64_t row_key = random_draw(0, row), sum = 0;
    size_t at = 0;
    for (; at + DIGEST_WORD_BYTES <= bytes; at += DIGEST_WORD_BYTES)
        sum += hash_word(row_key, offset + at, part + at, DIGEST_WORD_BYTES);
    return at < bytes ? sum + hash_word(row_key, offset + at, part + at, bytes - at) : sum;
}
