/* The microkernels for AVX2. A tile is 6 x 16, so the 16 registers hold 12 sums, 2 vectors of B, a
 * word of A and a product. */
#include "gemm/engines/native/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2,fma")))
#define AVX_VNNI __attribute__((target("avx2,fma,avxvnni")))
#define VECTOR_INLINE AVX2 static inline __attribute__((always_inline))
#define TILE_VECTORS 2

typedef __m256 vector;

VECTOR_INLINE vector vector_zero(void) {
    return _mm256_setzero_ps();
}

VECTOR_INLINE vector vector_load(const char *from) {
    return _mm256_loadu_ps((const float *)from);
}

VECTOR_INLINE void vector_store(char *to, vector value) {
    _mm256_storeu_ps((float *)to, value);
}

VECTOR_INLINE vector vector_broadcast(const char *from) {
    float word;
    memcpy(&word, from, sizeof word);
    return _mm256_set1_ps(word);
}

#include "gemm/engines/native/tile_loop.h"

AVX2 static inline vector add_f32(vector left, vector right) {
    return _mm256_add_ps(left, right);
}

AVX2 static inline vector add_i32(vector left, vector right) {
    return (vector)_mm256_add_epi32((__m256i)left, (__m256i)right);
}

AVX2 static inline vector negate_i32(vector value) {
    return (vector)_mm256_sub_epi32((__m256i)vector_zero(), (__m256i)value);
}

AVX2 static inline vector dot_f32(vector sums, vector a, vector b) {
    return _mm256_fmadd_ps(a, b, sums);
}

/* Bytes are widened to 16 bits first, because vpmaddubsw, which takes bytes, saturates on large
 * ones. */
AVX2 static inline vector dot_i16(vector sums, vector a, vector b) {
    return add_i32(sums, (vector)_mm256_madd_epi16((__m256i)a, (__m256i)b));
}

AVX_VNNI static inline vector dot_i8(vector sums, vector a, vector b) {
    return (vector)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)a, (__m256i)b);
}

AVX2 static void multiply_f32(const tile *work) {
    tile_multiply(work, (arithmetic){dot_f32, add_f32, false});
}

AVX2 static void multiply_i16(const tile *work) {
    tile_multiply(work, (arithmetic){dot_i16, add_i32, false});
}

AVX_VNNI static void multiply_i8(const tile *work) {
    tile_multiply(work, (arithmetic){dot_i8, add_i32, true});
}

AVX_VNNI static void finish_i8(char *panel, size_t steps) {
    panel_cancel_offset(panel, steps, (arithmetic){dot_i8, add_i32, true}, negate_i32);
}
#endif

const kernel avx2_kernels[] = {
#ifdef __x86_64__
    {"AVX-VNNI", DTYPE_I8, CPU_AVX_VNNI, false, WORD_I8_QUAD_OFFSET, WORD_I8_QUAD, TILE_COLUMNS,
     multiply_i8, finish_i8},
    {"AVX2 f32", DTYPE_F32, CPU_AVX2, false, WORD_F32, WORD_F32, TILE_COLUMNS, multiply_f32, NULL},
    {"AVX2 f32", DTYPE_F16, CPU_AVX2, false, WORD_F16_WIDE, WORD_F16_WIDE, TILE_COLUMNS,
     multiply_f32, NULL},
    {"AVX2 f32", DTYPE_BF16, CPU_AVX2, false, WORD_BF16_WIDE, WORD_BF16_WIDE, TILE_COLUMNS,
     multiply_f32, NULL},
    {"AVX2 i16", DTYPE_I8, CPU_AVX2, false, WORD_I8_WIDE_PAIR, WORD_I8_WIDE_PAIR, TILE_COLUMNS,
     multiply_i16, NULL},
#endif
    {0},
};
