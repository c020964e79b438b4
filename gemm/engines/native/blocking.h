/* How a product is cut up to suit the caches and the threads. Pure arithmetic. */
#pragma once

#include "gemm/engines/engine.h"
#include "gemm/engines/native/kernel.h"

typedef struct blocking {
    int threads; /* those asked for, or fewer if there is too little work */
    /* A block of B, which one thread packs and keeps in its L2. Only `depth` decides the order of
     * the sums, and it does not depend on the threads. */
    size_t depth, width;
    size_t panel_bytes, b_bytes;
    /* A slab of A, which the threads pack together: block after block of `depth`, each row after
     * row. If A can be read where it lies, the slab is all of it and takes no bytes. */
    size_t slab_rows, slab_depth;
    size_t row_bytes, slab_bytes;
} blocking;

/* `l2_bytes` is one core's share, or 0 if unknown. */
blocking blocking_choose(const gemm_call *call, const kernel *micro, int threads, size_t l2_bytes);

/* Task number `task` of `total` units of work; empty after the last. Tasks come in rounds of one
 * for each thread. Each round takes half of what is left, so that threads of unequal speed end
 * together, until a half would be under `least`. */
span blocking_task(size_t total, int threads, size_t least, size_t task);
