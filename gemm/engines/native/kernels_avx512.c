/* The microkernels for AVX-512. A tile is 6 x 64, so the 32 registers hold 24 sums, 4 vectors of B
 * and a word of A. */
#include "gemm/engines/native/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

#define AVX512 __attribute__((target("avx512f,avx512bw")))
#define AVX512_BF16 __attribute__((target("avx512f,avx512bw,avx512bf16")))
#define AVX512_VNNI __attribute__((target("avx512f,avx512bw,avx512vnni")))
#define VECTOR_INLINE AVX512 static inline __attribute__((always_inline))
#define TILE_VECTORS 4

typedef __m512 vector;

VECTOR_INLINE vector vector_zero(void) {
    return _mm512_setzero_ps();
}

VECTOR_INLINE vector vector_load(const char *from) {
    return _mm512_loadu_ps(from);
}

VECTOR_INLINE void vector_store(char *to, vector value) {
    _mm512_storeu_ps(to, value);
}

VECTOR_INLINE vector vector_broadcast(const char *from) {
    float word;
    memcpy(&word, from, sizeof word);
    return _mm512_set1_ps(word);
}

#include "gemm/engines/native/tile_loop.h"

AVX512 static inline vector add_f32(vector left, vector right) {
    return _mm512_add_ps(left, right);
}

AVX512 static inline vector add_i32(vector left, vector right) {
    return (vector)_mm512_add_epi32((__m512i)left, (__m512i)right);
}

AVX512 static inline vector negate_i32(vector value) {
    return (vector)_mm512_sub_epi32((__m512i)vector_zero(), (__m512i)value);
}

AVX512 static inline vector dot_f32(vector sums, vector a, vector b) {
    return _mm512_fmadd_ps(a, b, sums);
}

AVX512_BF16 static inline vector dot_bf16(vector sums, vector a, vector b) {
    return _mm512_dpbf16_ps(sums, (__m512bh)a, (__m512bh)b);
}

AVX512 static inline vector dot_i16(vector sums, vector a, vector b) {
    return add_i32(sums, (vector)_mm512_madd_epi16((__m512i)a, (__m512i)b));
}

AVX512_VNNI static inline vector dot_i8(vector sums, vector a, vector b) {
    return (vector)_mm512_dpbusd_epi32((__m512i)sums, (__m512i)a, (__m512i)b);
}

AVX512 static void multiply_f32(const tile *work) {
    tile_multiply(work, (arithmetic){dot_f32, add_f32, false});
}

AVX512_BF16 static void multiply_bf16(const tile *work) {
    tile_multiply(work, (arithmetic){dot_bf16, add_f32, false});
}

AVX512 static void multiply_i16(const tile *work) {
    tile_multiply(work, (arithmetic){dot_i16, add_i32, false});
}

AVX512_VNNI static void multiply_i8(const tile *work) {
    tile_multiply(work, (arithmetic){dot_i8, add_i32, true});
}

AVX512_VNNI static void finish_i8(char *panel, size_t steps) {
    panel_cancel_offset(panel, steps, (arithmetic){dot_i8, add_i32, true}, negate_i32);
}
#endif

const kernel avx512_kernels[] = {
#ifdef __x86_64__
    {"AVX-512 BF16", DTYPE_BF16, CPU_AVX512_BF16, false, WORD_BF16_PAIR, WORD_BF16_PAIR,
     TILE_COLUMNS, multiply_bf16, NULL},
    {"AVX-512 VNNI", DTYPE_I8, CPU_AVX512_VNNI, false, WORD_I8_QUAD_OFFSET, WORD_I8_QUAD,
     TILE_COLUMNS, multiply_i8, finish_i8},
    {"AVX-512 f32", DTYPE_F32, CPU_AVX512, false, WORD_F32, WORD_F32, TILE_COLUMNS, multiply_f32,
     NULL},
    {"AVX-512 f32", DTYPE_F16, CPU_AVX512, false, WORD_F16_WIDE, WORD_F16_WIDE, TILE_COLUMNS,
     multiply_f32, NULL},
    {"AVX-512 f32", DTYPE_BF16, CPU_AVX512, false, WORD_BF16_WIDE, WORD_BF16_WIDE, TILE_COLUMNS,
     multiply_f32, NULL},
    {"AVX-512 i16", DTYPE_I8, CPU_AVX512, false, WORD_I8_WIDE_PAIR, WORD_I8_WIDE_PAIR, TILE_COLUMNS,
     multiply_i16, NULL},
#endif
    {0},
};
