/* The AVX2 versions of the conversion and the transposition in words.c. */
#include "gemm/engines/native/words.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,f16c")))
#define AVX2_INLINE AVX2 static inline __attribute__((always_inline))

AVX2_INLINE __m128i load_8(const char *from) {
    return _mm_loadl_epi64((const __m128i_u *)from);
}

AVX2_INLINE __m128i load_16(const char *from) {
    return _mm_loadu_si128((const __m128i_u *)from);
}

AVX2_INLINE __m256i load_32(const char *from) {
    return _mm256_loadu_si256((const __m256i_u *)from);
}

AVX2_INLINE __m256i interleave_16(__m128i even, __m128i odd) {
    return _mm256_set_m128i(_mm_unpackhi_epi16(even, odd), _mm_unpacklo_epi16(even, odd));
}

AVX2_INLINE __m256i offset_add(word_format format, __m256i bytes) {
    return format == WORD_I8_QUAD_OFFSET ? _mm256_xor_si256(bytes, _mm256_set1_epi8(-128)) : bytes;
}

/* Makes eight consecutive words of one line. */
AVX2_INLINE __m256i words_along(word_format format, const char *from) {
    switch (format) {
    case WORD_F16_WIDE:
        return _mm256_castps_si256(_mm256_cvtph_ps(load_16(from)));
    case WORD_BF16_WIDE:
        return _mm256_slli_epi32(_mm256_cvtepu16_epi32(load_16(from)), 16);
    case WORD_I8_WIDE_PAIR:
        return _mm256_cvtepi8_epi16(load_16(from));
    default:
        return offset_add(format, load_32(from));
    }
}

AVX2_INLINE __m128i byte_pairs(const char *from, size_t stride) {
    return _mm_unpacklo_epi8(load_8(from), load_8(from + stride));
}

/* Makes one word of each of eight lines. */
AVX2_INLINE __m256i words_across(word_format format, const char *from, size_t stride) {
    switch (format) {
    case WORD_BF16_PAIR:
        return interleave_16(load_16(from), load_16(from + stride));
    case WORD_I8_WIDE_PAIR:
        return _mm256_cvtepi8_epi16(byte_pairs(from, stride));
    case WORD_I8_QUAD:
    case WORD_I8_QUAD_OFFSET:
        return offset_add(
            format, interleave_16(byte_pairs(from, stride), byte_pairs(from + 2 * stride, stride)));
    default:
        return words_along(format, from);
    }
}

AVX2_INLINE void convert_as(word_format format, block from, char *to, size_t stride) {
    word_traits word = word_traits_of(format);
    size_t steps = from.depth / word.elements, size = word.element_bytes;
    if (from.along_k) {
        for (size_t line = 0; line < from.lines; line++, from.first += from.stride, to += stride)
            for (size_t step = 0; step < steps; step += AVX2_WORDS)
                _mm256_storeu_si256((__m256i_u *)(to + step * word.bytes),
                                    words_along(format, from.first + step * word.elements * size));
        return;
    }
    for (; steps > 0; steps--, from.first += word.elements * from.stride, to += stride)
        for (size_t line = 0; line < from.lines; line += AVX2_WORDS)
            _mm256_storeu_si256((__m256i_u *)(to + line * word.bytes),
                                words_across(format, from.first + line * size, from.stride));
}

/* Each case passes its format as a constant, so that the compiler specialises the loops for it. */
AVX2 void words_convert_avx2(block from, char *to, size_t stride) {
    switch (from.format) {
    case WORD_F16_WIDE:
        convert_as(WORD_F16_WIDE, from, to, stride);
        break;
    case WORD_BF16_WIDE:
        convert_as(WORD_BF16_WIDE, from, to, stride);
        break;
    case WORD_BF16_PAIR:
        convert_as(WORD_BF16_PAIR, from, to, stride);
        break;
    case WORD_I8_WIDE_PAIR:
        convert_as(WORD_I8_WIDE_PAIR, from, to, stride);
        break;
    case WORD_I8_QUAD:
        convert_as(WORD_I8_QUAD, from, to, stride);
        break;
    case WORD_I8_QUAD_OFFSET:
        convert_as(WORD_I8_QUAD_OFFSET, from, to, stride);
        break;
    default:
        convert_as(WORD_F32, from, to, stride);
    }
}

/* Eight rows of four words become four rows of eight. */
AVX2_INLINE void transpose_8x4(const char *from, size_t from_stride, char *to, size_t to_stride) {
    __m256i rows[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        rows[i] = _mm256_set_m128i(load_16(from + (i + 4) * from_stride),
                                   load_16(from + i * from_stride));
    __m256i low_01 = _mm256_unpacklo_epi32(rows[0], rows[1]);
    __m256i low_23 = _mm256_unpacklo_epi32(rows[2], rows[3]);
    __m256i high_01 = _mm256_unpackhi_epi32(rows[0], rows[1]);
    __m256i high_23 = _mm256_unpackhi_epi32(rows[2], rows[3]);
    _mm256_storeu_si256((__m256i_u *)to, _mm256_unpacklo_epi64(low_01, low_23));
    _mm256_storeu_si256((__m256i_u *)(to + to_stride), _mm256_unpackhi_epi64(low_01, low_23));
    _mm256_storeu_si256((__m256i_u *)(to + 2 * to_stride), _mm256_unpacklo_epi64(high_01, high_23));
    _mm256_storeu_si256((__m256i_u *)(to + 3 * to_stride), _mm256_unpackhi_epi64(high_01, high_23));
}

AVX2 void words_transpose_avx2(const char *from, size_t from_stride, size_t rows, size_t columns,
                               char *to, size_t to_stride) {
    for (size_t column = 0; column < columns; column += 4)
        for (size_t row = 0; row < rows; row += AVX2_WORDS)
            transpose_8x4(from + row * from_stride + column * 4, from_stride,
                          to + column * to_stride + row * 4, to_stride);
}
#endif
