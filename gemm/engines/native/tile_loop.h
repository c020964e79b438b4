/* The loop that all vector microkernels share. Before it includes this header, a file of kernels
 * defines the type `vector`, TILE_VECTORS (the width of a tile in vectors), VECTOR_INLINE (the
 * attributes of these functions), vector_zero, vector_load, vector_store and vector_broadcast. The
 * arithmetic is passed as constant arguments. Everything is inlined and unrolled, so that the sums
 * stay in registers. */
#pragma once

#include "gemm/engines/native/kernel.h"

#if defined(__SANITIZE_ADDRESS__)
/* Unrolled loops are slow to compile under AddressSanitizer. */
#define UNROLL
#define UNROLL_STEPS
#elif defined(__clang__)
/* Clang would regroup the integer sums of unrolled steps, and spill them to the stack. */
#define UNROLL _Pragma("clang loop unroll(full)")
#define UNROLL_STEPS _Pragma("clang loop unroll(disable)")
#else
#define UNROLL _Pragma("GCC unroll 6")
#define UNROLL_STEPS _Pragma("GCC unroll 4")
#endif

enum {
    WORD = 4,
    LANES = sizeof(vector) / WORD,
    TILE_COLUMNS = TILE_VECTORS * LANES,
    STEP_BYTES = TILE_COLUMNS * WORD,
    LINE_STEPS = CACHE_LINE / WORD, /* the steps that use one cache line of each row of A */
    B_PREFETCH_BYTES = 1024,        /* far enough ahead to cover the latency of L2 */
};

typedef struct arithmetic {
    vector (*multiply_add)(vector sums, vector a, vector b);
    vector (*add)(vector left, vector right);
    bool finished_panel; /* whether the sums start from the step that finish_panel appended */
} arithmetic;

typedef vector tile_sums[TILE_ROWS][TILE_VECTORS];

VECTOR_INLINE void sums_start(tile_sums sums, const tile *work, arithmetic ops, int vectors) {
    const char *after = work->b + work->steps * STEP_BYTES;
    UNROLL
    for (int v = 0; v < vectors; v++) {
        vector start = ops.finished_panel ? vector_load(after + v * sizeof(vector)) : vector_zero();
        UNROLL
        for (int row = 0; row < TILE_ROWS; row++)
            sums[row][v] = start;
    }
}

VECTOR_INLINE void sums_step(tile_sums sums, const tile *work, size_t step, arithmetic ops,
                             int vectors) {
    const char *from = work->b + step * STEP_BYTES;
    vector b[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++) {
        /* With narrower vectors, the hardware's prefetcher keeps up by itself. */
        if (sizeof(vector) == CACHE_LINE)
            __builtin_prefetch(from + B_PREFETCH_BYTES + v * sizeof(vector), 0, 3);
        b[v] = vector_load(from + v * sizeof(vector));
    }
    UNROLL
    for (int row = 0; row < TILE_ROWS; row++) {
        vector a = vector_broadcast(work->a[row] + step * WORD);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[row][v] = ops.multiply_add(sums[row][v], a, b[v]);
    }
}

VECTOR_INLINE void sums_store(tile_sums sums, const tile *work, arithmetic ops, int vectors) {
    char *c = work->c;
    size_t stride = work->c_stride;
    /* All loads come before any store, because the CPU stalls on a load that follows a store to an
     * address a multiple of 4 KiB away. */
    if (work->accumulate) {
        UNROLL
        for (int row = 0; row < TILE_ROWS; row++) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[row][v] =
                    ops.add(sums[row][v], vector_load(c + row * stride + v * sizeof(vector)));
        }
    }
    UNROLL
    for (int row = 0; row < TILE_ROWS; row++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            vector_store(c + row * stride + v * sizeof(vector), sums[row][v]);
    }
}

/* Prefetches the next A and C into L2, a few cache lines in each call. Doing it all at once would
 * use up the miss buffers that loading B needs. */
VECTOR_INLINE void tile_prefetch(const tile *work, size_t step) {
    UNROLL
    for (int row = 0; row < PREFETCH_ROWS; row++)
        __builtin_prefetch(work->prefetch_a[row] + step * WORD, 0, 2);
    if (step >= (size_t)TILE_ROWS * LINE_STEPS)
        return;
    const char *row = work->prefetch_c + step / LINE_STEPS * work->prefetch_c_stride;
    UNROLL
    for (size_t at = 0; at < STEP_BYTES; at += CACHE_LINE)
        __builtin_prefetch(row + at, 0, 2);
    __builtin_prefetch(row + STEP_BYTES - 1, 0, 2);
}

VECTOR_INLINE void tile_loop(const tile *work, arithmetic ops, int vectors) {
    tile_sums sums;
    sums_start(sums, work, ops, vectors);
    size_t step = 0;
    if (vectors == TILE_VECTORS) /* Narrow tiles are too rare to be worth an unrolled loop. */
        for (; step + LINE_STEPS <= work->steps; step += LINE_STEPS) {
            tile_prefetch(work, step);
            UNROLL_STEPS
            for (size_t i = 0; i < LINE_STEPS; i++)
                sums_step(sums, work, step + i, ops, vectors);
        }
    for (; step < work->steps; step++) {
        if (step % LINE_STEPS == 0)
            tile_prefetch(work, step);
        sums_step(sums, work, step, ops, vectors);
    }
    sums_store(sums, work, ops, vectors);
}

/* A narrow tile at the edge of C skips the vectors that it does not need. */
VECTOR_INLINE void tile_multiply(const tile *work, arithmetic ops) {
    size_t vectors = size_divide_up(work->columns, LANES);
    if (vectors == TILE_VECTORS)
        tile_loop(work, ops, TILE_VECTORS);
#if TILE_VECTORS == 4
    else if (vectors == 3)
        tile_loop(work, ops, 3);
    else if (vectors == 2)
        tile_loop(work, ops, 2);
#endif
    else
        tile_loop(work, ops, 1);
}

/* The VNNI instructions multiply unsigned bytes by signed ones, so A is packed as a + 128. This
 * appends a step that starts each sum at -128 times the total of its column of B, which cancels the
 * offset, even if the sums wrap around. */
VECTOR_INLINE void panel_cancel_offset(char *panel, size_t steps, arithmetic ops,
                                       vector (*negate)(vector)) {
    static const unsigned char offset[WORD] = {128, 128, 128, 128};
    vector a = vector_broadcast((const char *)offset), totals[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        totals[v] = vector_zero();
    for (size_t step = 0; step < steps; step++, panel += STEP_BYTES)
        UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        totals[v] = ops.multiply_add(totals[v], a, vector_load(panel + v * sizeof(vector)));
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        vector_store(panel + v * sizeof(vector), negate(totals[v]));
}
