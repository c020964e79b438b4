/* The microkernels for Arm NEON. A tile is 6 x 16, so the 32 registers hold 24 sums, 4 vectors of B
 * and a word of A. */
#include "gemm/engines/native/kernel.h"

#ifdef __aarch64__
#include <arm_neon.h>
#include <string.h>

#ifdef __clang__
#define NEON_DOT __attribute__((target("dotprod")))
#define ALLOW_SDOT ""
#else
#define NEON_DOT
#define ALLOW_SDOT ".arch armv8.2-a+dotprod\n"
/* GCC's scheduler would load all of A early, and spill sums to the stack. */
#pragma GCC optimize("no-schedule-insns")
#endif

#define VECTOR_INLINE static inline __attribute__((always_inline))
#define TILE_VECTORS 4

typedef float32x4_t vector;

VECTOR_INLINE vector vector_zero(void) {
    return vdupq_n_f32(0);
}

VECTOR_INLINE vector vector_load(const char *from) {
    return vld1q_f32((const float *)from);
}

VECTOR_INLINE void vector_store(char *to, vector value) {
    vst1q_f32((float *)to, value);
}

VECTOR_INLINE vector vector_broadcast(const char *from) {
    float word;
    memcpy(&word, from, sizeof word);
    return vdupq_n_f32(word);
}

#include "gemm/engines/native/tile_loop.h"

static inline vector add_f32(vector left, vector right) {
    return vaddq_f32(left, right);
}

static inline vector add_i32(vector left, vector right) {
    return (vector)vaddq_u32((uint32x4_t)left, (uint32x4_t)right);
}

static inline vector dot_f32(vector sums, vector a, vector b) {
    return vfmaq_f32(sums, a, b);
}

/* This is assembly because some compilers declare the intrinsic only if the whole file is built for
 * Armv8.2. */
NEON_DOT static inline vector dot_i8(vector sums, vector a, vector b) {
    __asm__(ALLOW_SDOT "sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(b), "w"(a[0]));
    return sums;
}

static void multiply_f32(const tile *work) {
    tile_multiply(work, (arithmetic){dot_f32, add_f32, false});
}

NEON_DOT static void multiply_i8(const tile *work) {
    tile_multiply(work, (arithmetic){dot_i8, add_i32, false});
}
#endif

const kernel neon_kernels[] = {
#ifdef __aarch64__
    {"NEON f32", DTYPE_F32, CPU_NEON, false, WORD_F32, WORD_F32, TILE_COLUMNS, multiply_f32, NULL},
    {"NEON f32", DTYPE_F16, CPU_NEON, false, WORD_F16_WIDE, WORD_F16_WIDE, TILE_COLUMNS,
     multiply_f32, NULL},
    {"NEON f32", DTYPE_BF16, CPU_NEON, false, WORD_BF16_WIDE, WORD_BF16_WIDE, TILE_COLUMNS,
     multiply_f32, NULL},
    {"NEON i8", DTYPE_I8, CPU_NEON_DOT, false, WORD_I8_QUAD, WORD_I8_QUAD, TILE_COLUMNS,
     multiply_i8, NULL},
#endif
    {0},
};
