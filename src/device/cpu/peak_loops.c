#include "device/cpu/peak_loops.h"

#include "device/cpu/features.h"

#include <stdint.h>

/* Every register starts with this word, an ordinary number near 1 in each floating-point format,
 * so that sums neither overflow nor turn subnormal. */
#define SEED_WORD 0x3fe53f9bU

/* Expands to assembly that repeats `body`, with \r standing for each of `registers` in turn. */
#define EACH(registers, body) ".irp r," registers "\n" body "\n.endr\n"

#if defined(__x86_64__)

/* The number of independent sums exceeds the latency times the number of pipelines on any core, so
 * the loops never stall. */
#define SUMS_12 "0,1,2,3,4,5,6,7,8,9,10,11"
#define SUMS_24 SUMS_12 ",16,17,18,19,20,21,22,23,24,25,26,27"
#define LOW_REGISTERS                                                                        \
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
        "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define HIGH_REGISTERS                                                                        \
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24", "xmm25", \
        "xmm26", "xmm27"

static const uint32_t seed = SEED_WORD;

/* clang-format off */
#define LOOP(registers, fill, body) \
    EACH(registers ",12,13,14,15", fill) ".p2align 6\n1:\n" EACH(registers, body) "dec %0\njnz 1b\n"
#define XMM_LOOP(body) \
    LOOP(SUMS_12, "movd %1, %%xmm\\r\npshufd $0, %%xmm\\r, %%xmm\\r", body) \
    : "+r"(rounds) : "m"(seed) : "cc", LOW_REGISTERS
#define YMM_LOOP(body) \
    LOOP(SUMS_12, "vbroadcastss %1, %%ymm\\r", body) "vzeroupper" \
    : "+r"(rounds) : "m"(seed) : "cc", LOW_REGISTERS
#define ZMM_LOOP(body) \
    LOOP(SUMS_24, "vbroadcastss %1, %%zmm\\r", body) "vzeroupper" \
    : "+r"(rounds) : "m"(seed) : "cc", LOW_REGISTERS, HIGH_REGISTERS
/* clang-format on */
#define AVX512 __attribute__((target("avx512f")))

static void sse2_f32(long rounds) {
    __asm__ volatile(XMM_LOOP("movaps %%xmm14, %%xmm13\nmulps %%xmm15, %%xmm13\n"
                              "addps %%xmm13, %%xmm\\r"));
}

static void sse2_f64(long rounds) {
    __asm__ volatile(XMM_LOOP("movapd %%xmm14, %%xmm13\nmulpd %%xmm15, %%xmm13\n"
                              "addpd %%xmm13, %%xmm\\r"));
}

static void sse2_i8(long rounds) {
    __asm__ volatile(XMM_LOOP("movdqa %%xmm14, %%xmm13\npmaddwd %%xmm15, %%xmm13\n"
                              "paddd %%xmm13, %%xmm\\r"));
}

static void avx_f32(long rounds) {
    __asm__ volatile(
        YMM_LOOP("vmulps %%ymm14, %%ymm15, %%ymm13\nvaddps %%ymm13, %%ymm\\r, %%ymm\\r"));
}

static void avx_f64(long rounds) {
    __asm__ volatile(
        YMM_LOOP("vmulpd %%ymm14, %%ymm15, %%ymm13\nvaddpd %%ymm13, %%ymm\\r, %%ymm\\r"));
}

static void avx2_f32(long rounds) {
    __asm__ volatile(YMM_LOOP("vfmadd231ps %%ymm14, %%ymm15, %%ymm\\r"));
}

static void avx2_f64(long rounds) {
    __asm__ volatile(YMM_LOOP("vfmadd231pd %%ymm14, %%ymm15, %%ymm\\r"));
}

/* This multiplies 16-bit pairs, because vpmaddubsw, which takes bytes, saturates. */
static void avx2_i8(long rounds) {
    __asm__ volatile(
        YMM_LOOP("vpmaddwd %%ymm14, %%ymm15, %%ymm13\nvpaddd %%ymm13, %%ymm\\r, %%ymm\\r"));
}

static void avx_vnni_i8(long rounds) {
    __asm__ volatile(YMM_LOOP("%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm\\r"));
}

AVX512 static void avx512_f32(long rounds) {
    __asm__ volatile(ZMM_LOOP("vfmadd231ps %%zmm14, %%zmm15, %%zmm\\r"));
}

AVX512 static void avx512_f64(long rounds) {
    __asm__ volatile(ZMM_LOOP("vfmadd231pd %%zmm14, %%zmm15, %%zmm\\r"));
}

AVX512 static void avx512_bf16(long rounds) {
    __asm__ volatile(ZMM_LOOP("vdpbf16ps %%zmm14, %%zmm15, %%zmm\\r"));
}

AVX512 static void avx512_i8(long rounds) {
    __asm__ volatile(
        ZMM_LOOP("vpmaddwd %%zmm14, %%zmm15, %%zmm13\nvpaddd %%zmm13, %%zmm\\r, %%zmm\\r"));
}

AVX512 static void avx512_vnni_i8(long rounds) {
    __asm__ volatile(ZMM_LOOP("vpdpbusd %%zmm14, %%zmm15, %%zmm\\r"));
}

static peak_loop loop_for_f32(void) {
    if (cpu_has(CPU_AVX512))
        return (peak_loop){avx512_f32, 24 * 32};
    if (cpu_has(CPU_AVX))
        return (peak_loop){cpu_has(CPU_AVX2) ? avx2_f32 : avx_f32, 12 * 16};
    return (peak_loop){sse2_f32, 12 * 8};
}

static peak_loop loop_for_f64(void) {
    if (cpu_has(CPU_AVX512))
        return (peak_loop){avx512_f64, 24 * 16};
    if (cpu_has(CPU_AVX))
        return (peak_loop){cpu_has(CPU_AVX2) ? avx2_f64 : avx_f64, 12 * 8};
    return (peak_loop){sse2_f64, 12 * 4};
}

static peak_loop loop_for_i8(void) {
    if (cpu_has(CPU_AVX512_VNNI))
        return (peak_loop){avx512_vnni_i8, 24 * 128};
    if (cpu_has(CPU_AVX512))
        return (peak_loop){avx512_i8, 24 * 64};
    if (cpu_has(CPU_AVX_VNNI))
        return (peak_loop){avx_vnni_i8, 12 * 64};
    if (cpu_has(CPU_AVX2))
        return (peak_loop){avx2_i8, 12 * 32};
    return (peak_loop){sse2_i8, 12 * 16};
}

int peak_loops_for(dtype type, peak_loop loops[PEAK_LOOPS_MOST]) {
    loops[0] = type == DTYPE_F64  ? loop_for_f64()
               : type == DTYPE_I8 ? loop_for_i8()
                                  : loop_for_f32();
    if (type != DTYPE_BF16 || !cpu_has(CPU_AVX512_BF16))
        return 1;
    /* Some CPUs that have this instruction are faster without it. */
    loops[1] = (peak_loop){avx512_bf16, 24 * 64};
    return 2;
}

#elif defined(__aarch64__)

#define SUMS_24 "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23"
/* clang-format off */
#define NEON_LOOP(body) \
    EACH(SUMS_24 ",24,25", "dup v\\r\\().4s, %w1") \
    "1:\n" EACH(SUMS_24, body) "subs %0, %0, 1\nb.ne 1b\n" \
    : "+r"(rounds) : "r"(SEED_WORD) \
    : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", \
      "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25"
/* clang-format on */

static void neon_f32(long rounds) {
    __asm__ volatile(NEON_LOOP("fmla v\\r\\().4s, v24.4s, v25.4s"));
}

static void neon_f64(long rounds) {
    __asm__ volatile(NEON_LOOP("fmla v\\r\\().2d, v24.2d, v25.2d"));
}

static void neon_i8(long rounds) {
    __asm__ volatile(NEON_LOOP("smlal v\\r\\().4s, v24.4h, v25.4h"));
}

/* This encodes sdot v\r.4s, v24.16b, v25.16b as a number, because an assembler for plain Armv8
 * refuses the name. */
static void neon_dot_i8(long rounds) {
    __asm__ volatile(NEON_LOOP(".inst 0x4e999700 + \\r"));
}

int peak_loops_for(dtype type, peak_loop loops[PEAK_LOOPS_MOST]) {
    loops[0] = type == DTYPE_F64 ? (peak_loop){neon_f64, 24 * 4} : (peak_loop){neon_f32, 24 * 8};
    if (type != DTYPE_I8)
        return 1;
    loops[1] =
        cpu_has(CPU_NEON_DOT) ? (peak_loop){neon_dot_i8, 24 * 32} : (peak_loop){neon_i8, 24 * 8};
    return 2;
}

#else
int peak_loops_for(dtype type, peak_loop loops[PEAK_LOOPS_MOST]) {
    (void)type;
    (void)loops;
    return 0;
}
#endif
