/* The microkernels. Each multiplies a few rows of A by one packed panel of B, and keeps the sums in
 * registers. A panel is a group of columns of B that is as wide as the kernel's tile. */
#pragma once

#include "device/cpu/features.h"
#include "gemm/engines/native/pack.h"

enum { TILE_ROWS = 6, PREFETCH_ROWS = 3, TILE_MAX_ROW_BYTES = 256 };

/* The work of one call of a microkernel: one tile of C. A step advances along K by one word (see
 * words.h). Strides are in bytes. */
typedef struct tile {
    const char *a[TILE_ROWS]; /* each row's words, in order */
    const char *b;            /* for each step, a word for each of the kernel's columns */
    char *c;                  /* has room for a whole tile, whatever `columns` is */
    size_t c_stride;
    size_t steps;
    size_t columns;  /* the columns that are needed; a kernel may compute more */
    bool accumulate; /* whether to add to C instead of overwriting it */
    /* The kernel prefetches these rows of A and this tile of C for later calls. */
    const char *prefetch_a[PREFETCH_ROWS];
    const char *prefetch_c;
    size_t prefetch_c_stride;
} tile;

typedef struct kernel {
    const char *name;
    dtype type;
    cpu_feature needs; /* ignored if the kernel is portable */
    bool portable;
    word_format a_format, b_format;
    size_t columns;
    void (*multiply)(const tile *work);
    /* If this is set, it is called on each packed panel. It appends one step that holds the initial
     * values of the sums. */
    void (*finish_panel)(char *panel, size_t steps);
} kernel;

/* Each list starts with its best kernel and ends with a row that has no name. The lists for other
 * architectures are empty. */
extern const kernel avx512_kernels[], avx2_kernels[], neon_kernels[], portable_kernels[];

/* Returns kernel number `index` among those that this CPU can run for `type`, or NULL after the
 * last. */
const kernel *kernel_at(dtype type, size_t index);
/* Returns the fastest kernel that this CPU can run for `type`, or NULL if there is none. */
const kernel *kernel_best(dtype type);
