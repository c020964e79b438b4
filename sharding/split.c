#include "sharding/split.h"

#include "base/sizes.h"
#include "thread/pool.h"

/* cuBLAS's fast kernels want rows that are multiples of 16 bytes, and its 8-bit ones need them. */
enum { GPU_GRANULE = 16, I8_GRANULE = 4, TILE_ROWS = 128 };
/* If a shard had fewer granules than this, uneven slices would cost more than unaligned ones. */
enum { LEAST_GRANULES = 8 };

static size_t granule_of(const gemm_problem *whole, device_kind kind, size_t shards) {
    if (kind == DEVICE_CPU)
        return 1;
    if (whole->k / GPU_GRANULE >= shards * (whole->type == DTYPE_FP8 ? 1 : LEAST_GRANULES))
        return GPU_GRANULE;
    return whole->type == DTYPE_I8 && whole->k / I8_GRANULE >= shards ? I8_GRANULE : 1;
}

gemm_problem split_slice(const gemm_problem *whole, device_kind kind, int rank, int shards) {
    size_t granule = granule_of(whole, kind, (size_t)shards), granules = whole->k / granule;
    size_t end = rank + 1 == shards ? whole->k : share_start(granules, rank + 1, shards) * granule;
    gemm_problem slice = *whole;
    slice.k_first = share_start(granules, rank, shards) * granule;
    slice.k_count = end - slice.k_first;
    return slice;
}

size_t split_panel_rows(size_t m, int panels) {
    size_t rows = size_divide_up(m, (size_t)panels);
    if (rows >= GPU_GRANULE)
        rows = size_round_up(rows, rows >= 8 * TILE_ROWS ? TILE_ROWS : GPU_GRANULE);
    return size_min(rows, m);
}
