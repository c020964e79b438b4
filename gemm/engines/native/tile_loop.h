/* The loop of every vector microkernel. A file of kernels first defines, for its instructions:
 * `vector`, TILE_VECTORS (across a tile), VECTOR_INLINE (the attributes of this code),
 * vector_zero, vector_load, vector_store and vector_broadcast. The arithmetic comes as constant
 * arguments, and all of it is inlined and unrolled, so that the sums stay in registers. */
#pragma once

#include "gemm/engines/native/kernel.h"

#if defined(__SANITIZE_ADDRESS__) /* instrumented, unrolled loops are slow to compile */
#define UNROLL
#define UNROLL_STEPS
#elif defined(__clang__) /* it would regroup the integer sums of unrolled steps, and spill them */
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
    LINE_STEPS = CACHE_LINE / WORD, /* steps that use up one line of each row of A */
    B_AHEAD_BYTES = 1024,           /* covers the latency of L2 */
};

typedef struct arithmetic {
    vector (*multiply_add)(vector sums, vector a, vector b);
    vector (*add)(vector left, vector right);
    bool finished_panel; /* see finish_panel */
} arithmetic;

typedef vector tile_sums[TILE_ROWS][TILE_VECTORS];

VECTOR_INLINE void sums_start(tile_sums sums, const tile *work, arithmetic how, int vectors) {
    const char *after = work->b + work->steps * STEP_BYTES;
    UNROLL
    for (int v = 0; v < vectors; v++) {
        vector start = how.finished_panel ? vector_load(after + v * sizeof(vector)) : vector_zero();
        UNROLL
        for (int row = 0; row < TILE_ROWS; row++)
            sums[row][v] = start;
    }
}

VECTOR_INLINE void sums_step(tile_sums sums, const tile *work, size_t step, arithmetic how,
                             int vectors) {
    const char *from = work->b + step * STEP_BYTES;
    vector b[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < vectors; v++) {
        if (sizeof(vector) == CACHE_LINE) /* the hardware keeps up with narrower streams */
            __builtin_prefetch(from + B_AHEAD_BYTES + v * sizeof(vector), 0, 3);
        b[v] = vector_load(from + v * sizeof(vector));
    }
    UNROLL
    for (int row = 0; row < TILE_ROWS; row++) {
        vector a = vector_broadcast(work->a[row] + step * WORD);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[row][v] = how.multiply_add(sums[row][v], a, b[v]);
    }
}

VECTOR_INLINE void sums_store(tile_sums sums, const tile *work, arithmetic how, int vectors) {
    char *c = work->c;
    size_t stride = work->c_stride;
    /* Every load comes before any store: rows a multiple of 4 KiB apart would seem to overlap. */
    if (work->accumulate) {
        UNROLL
        for (int row = 0; row < TILE_ROWS; row++) {
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[row][v] =
                    how.add(sums[row][v], vector_load(c + row * stride + v * sizeof(vector)));
        }
    }
    UNROLL
    for (int row = 0; row < TILE_ROWS; row++) {
        UNROLL
        for (int v = 0; v < vectors; v++)
            vector_store(c + row * stride + v * sizeof(vector), sums[row][v]);
    }
}

/* A few lines at a time, into L2: a burst would take the miss buffers that B's stream needs. */
VECTOR_INLINE void tile_prefetch(const tile *work, size_t step) {
    UNROLL
    for (int row = 0; row < LATER_ROWS; row++)
        __builtin_prefetch(work->later_a[row] + step * WORD, 0, 2);
    if (step >= (size_t)TILE_ROWS * LINE_STEPS)
        return;
    const char *row = work->later_c + step / LINE_STEPS * work->later_c_stride;
    UNROLL
    for (size_t at = 0; at < STEP_BYTES; at += CACHE_LINE)
        __builtin_prefetch(row + at, 0, 2);
    __builtin_prefetch(row + STEP_BYTES - 1, 0, 2);
}

VECTOR_INLINE void tile_loop(const tile *work, arithmetic how, int vectors) {
    tile_sums sums;
    sums_start(sums, work, how, vectors);
    size_t step = 0;
    if (vectors == TILE_VECTORS) /* narrow tiles are too few to repay more code */
        for (; step + LINE_STEPS <= work->steps; step += LINE_STEPS) {
            tile_prefetch(work, step);
            UNROLL_STEPS
            for (size_t i = 0; i < LINE_STEPS; i++)
                sums_step(sums, work, step + i, how, vectors);
        }
    for (; step < work->steps; step++) {
        if (step % LINE_STEPS == 0)
            tile_prefetch(work, step);
        sums_step(sums, work, step, how, vectors);
    }
    sums_store(sums, work, how, vectors);
}

/* A narrow tile at the edge of C skips the vectors that it does not need. */
VECTOR_INLINE void tile_multiply(const tile *work, arithmetic how) {
    size_t vectors = size_divide_up(work->columns, LANES);
    if (vectors == TILE_VECTORS)
        tile_loop(work, how, TILE_VECTORS);
#if TILE_VECTORS == 4
    else if (vectors == 3)
        tile_loop(work, how, 3);
    else if (vectors == 2)
        tile_loop(work, how, 2);
#endif
    else
        tile_loop(work, how, 1);
}

/* The byte instructions multiply unsigned by signed, so A is packed as a + 128. Starting each sum
 * at -128 times its column's total takes that back out; any wrap-around cancels too. */
VECTOR_INLINE void panel_cancel_offset(char *panel, size_t steps, arithmetic how,
                                       vector (*negate)(vector)) {
    static const unsigned char offset[WORD] = {128, 128, 128, 128};
    vector a = vector_broadcast((const char *)offset), totals[TILE_VECTORS];
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        totals[v] = vector_zero();
    for (size_t step = 0; step < steps; step++, panel += STEP_BYTES)
        UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        totals[v] = how.multiply_add(totals[v], a, vector_load(panel + v * sizeof(vector)));
    UNROLL
    for (int v = 0; v < TILE_VECTORS; v++)
        vector_store(panel + v * sizeof(vector), negate(totals[v]));
}
