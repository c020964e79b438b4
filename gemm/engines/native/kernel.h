/* Microkernels: each multiplies a few rows of A by one packed panel of B, in registers. */
#pragma once

#include "device/cpu/features.h"
#include "gemm/engines/native/pack.h"

enum { TILE_ROWS = 6, LATER_ROWS = 3, TILE_MOST_BYTES = 256 /* of a row */ };

/* One tile of C. A step is one word of K. Strides are in bytes. */
typedef struct tile {
    const char *a[TILE_ROWS]; /* each row's words, in order */
    const char *b;            /* for each step, a word for each of the kernel's columns */
    char *c;                  /* with room for a whole tile, whatever `columns` is */
    size_t c_stride;
    size_t steps;
    size_t columns;  /* that matter; a kernel may compute more */
    bool accumulate; /* adds to C, or else overwrites it */
    /* Only prefetched: rows of A and one tile of C that come later. */
    const char *later_a[LATER_ROWS];
    const char *later_c;
    size_t later_c_stride;
} tile;

typedef struct kernel {
    const char *name;
    dtype type;
    cpu_feature needs; /* unless it is portable */
    bool portable;
    word_format a_format, b_format;
    size_t columns;
    void (*multiply)(const tile *work);
    /* Optional: writes one more step after a packed panel's last, for `multiply` to start from. */
    void (*finish_panel)(char *panel, size_t steps);
} kernel;

/* Each list has the best first, ends with a row without a name, and is empty on other
 * architectures. */
extern const kernel avx512_kernels[], avx2_kernels[], neon_kernels[], portable_kernels[];

/* Number `index` of the kernels that this CPU can run for `type`, or NULL after the last. */
const kernel *kernel_at(dtype type, size_t index);
/* The fastest of them, or NULL. */
const kernel *kernel_best(dtype type);
