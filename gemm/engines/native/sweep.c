#include "gemm/engines/native/sweep.h"

#include <string.h>

/* A tile that extends past the edge of C is computed in a temporary copy, so that no kernel needs
 * masks. */
static void edge_multiply(const kernel *microkernel, tile work, size_t rows, size_t word_bytes) {
    _Alignas(CACHE_LINE) char copy[TILE_ROWS][TILE_MAX_ROW_BYTES];
    char *c = work.c;
    size_t stride = work.c_stride, bytes = work.columns * word_bytes;
    if (work.accumulate) {
        memset(copy, 0, sizeof copy);
        for (size_t row = 0; row < rows; row++)
            memcpy(copy[row], c + row * stride, bytes);
    }
    work.c = copy[0];
    work.c_stride = sizeof copy[0];
    microkernel->multiply(&work);
    for (size_t row = 0; row < rows; row++)
        memcpy(c + row * stride, copy[row], bytes);
}

/* For a row past the end this gives the last row again, so that nothing outside A is read. */
static const char *row_of_a(const sweep *self, size_t row) {
    return self->a + size_min(row, self->rows - 1) * self->a_stride;
}

static void sweep_rows(const sweep *self, size_t first) {
    size_t tile_width = self->microkernel->columns,
           bytes = word_traits_of(self->microkernel->b_format).bytes;
    size_t rows = size_min(TILE_ROWS, self->rows - first), next = first + TILE_ROWS;
    char *c = self->c + first * self->c_stride;
    tile work = {.b = self->b,
                 .c_stride = self->c_stride,
                 .steps = self->steps,
                 .accumulate = self->accumulate,
                 .prefetch_c_stride = self->c_stride};
    for (size_t row = 0; row < TILE_ROWS; row++)
        work.a[row] = row_of_a(self, first + row);

    for (size_t column = 0, prefetched = 0; column < self->columns; column += tile_width) {
        work.c = c + column * bytes;
        work.columns = size_min(tile_width, self->columns - column);
        if (column + tile_width < self->columns)
            work.prefetch_c = work.c + tile_width * bytes;
        else
            work.prefetch_c = next < self->rows ? c + TILE_ROWS * self->c_stride : work.c;
        if (prefetched < TILE_ROWS)
            for (size_t row = 0; row < PREFETCH_ROWS; row++)
                work.prefetch_a[row] = row_of_a(self, next + prefetched++);

        if (rows == TILE_ROWS && work.columns == tile_width)
            self->microkernel->multiply(&work);
        else
            edge_multiply(self->microkernel, work, rows, bytes);
        work.b += self->panel_bytes;
    }
}

void sweep_run(const sweep *self, span part) {
    for (size_t row = part.first; row < part.end; row++)
        sweep_rows(self, row * TILE_ROWS);
}
