#include "gemm/engines/native/blocking.h"

#include "thread/pool.h"

#include <math.h>

enum {
    USUAL_L2_BYTES = 512 << 10,
    SLAB_BYTES_PER_THREAD = 4 << 20,
    CACHE_WAY_BYTES = 4096,
    COPY_LEAST_COLUMNS = 512,
    SLAB_MOST_THREADS = 64,
    /* Steps of one tile that repay waking a thread. */
    THREAD_LEAST_STEPS = 1024,
};

static int threads_useful(const gemm_call *call, const kernel *micro, size_t steps, int threads) {
    double tiles = (double)size_divide_up(call->m, TILE_ROWS) *
                   (double)size_divide_up(call->n, micro->columns);
    return (int)fmax(1, fmin(threads, fmin(tiles, tiles * (double)steps / THREAD_LEAST_STEPS)));
}

/* Each thread packs its own columns of B and streams its own rows of A. Packing costs about four
 * times as much, so its part of C is best four times as tall as wide. */
static size_t width_choose(const gemm_call *call, const kernel *micro, int threads, size_t most) {
    double area = (double)call->m * (double)call->n / threads;
    double wanted = fmax(sqrt(area) / 2, area / (double)call->m);
    size_t panels = size_min(size_divide_up((size_t)ceil(wanted), micro->columns), most);
    return size_even(size_divide_up(call->n, micro->columns), size_max(panels, 1)) * micro->columns;
}

/* Rows a multiple of CACHE_WAY_BYTES apart compete for the same cache sets. Copying them pays if
 * each thread then uses them for enough columns. */
static bool a_stays_in_place(const gemm_call *call, word_traits word, int threads) {
    bool crowded = call->lda * word.element_bytes % CACHE_WAY_BYTES == 0 &&
                   call->n / (size_t)threads >= COPY_LEAST_COLUMNS;
    return word.verbatim && !call->trans_a && call->k % word.elements == 0 && !crowded;
}

static void slab_choose(blocking *self, const gemm_call *call, word_traits word) {
    self->slab_rows = call->m;
    self->slab_depth = call->k;
    if (a_stays_in_place(call, word, self->threads))
        return;
    size_t most = SLAB_BYTES_PER_THREAD * size_min((size_t)self->threads, SLAB_MOST_THREADS);
    size_t bytes = self->depth / word.elements * word.bytes;
    /* An odd number of lines spreads the rows over the cache's sets. */
    self->row_bytes = (size_divide_up(bytes, CACHE_LINE) | 1) * CACHE_LINE;
    size_t rows = size_even(call->m, most / size_max(bytes, CACHE_LINE));
    self->slab_rows = size_round_up(rows, TILE_ROWS);
    size_t block_bytes = self->slab_rows * self->row_bytes;
    size_t blocks =
        size_even(size_divide_up(call->k, self->depth), size_max(most / block_bytes, 1));
    self->slab_depth = blocks * self->depth;
    self->slab_bytes = blocks * block_bytes;
}

blocking blocking_choose(const gemm_call *call, const kernel *micro, int threads, size_t l2_bytes) {
    word_traits word = word_traits_of(micro->a_format);
    size_t step_bytes = micro->columns * word.bytes,
           all_steps = size_divide_up(call->k, word.elements);
    /* B gets half of L2; the rest is for the A and C that pass through. A deeper block crosses C
     * less often, and a wider one A. C is both read and written, so the block is two to four
     * times as deep as wide. */
    size_t b_most = (l2_bytes ? l2_bytes : USUAL_L2_BYTES) / 2, line = CACHE_LINE / word.bytes;
    size_t words = b_most / word.bytes, most_steps = line;
    while (most_steps * most_steps <= words)
        most_steps *= 2;
    size_t steps = size_round_up(size_even(all_steps, most_steps), line);

    blocking self = {.threads = threads_useful(call, micro, all_steps, threads)};
    self.depth = steps * word.elements;
    self.width = width_choose(call, micro, self.threads, b_most / (steps * step_bytes));
    /* The step to spare is finish_panel's, and keeps panels off each other's cache sets. */
    self.panel_bytes = (steps + 1) * step_bytes;
    self.b_bytes = self.width / micro->columns * self.panel_bytes;
    slab_choose(&self, call, word);
    return self;
}

span blocking_task(size_t total, int threads, size_t least, size_t task) {
    size_t thread_count = (size_t)threads, first = 0, left = total;
    for (;; task -= thread_count) {
        bool last = threads == 1 || left / 2 / thread_count < least;
        size_t round = last ? left : left / 2;
        if (task < thread_count)
            return (span){first + share_start(round, (int)task, threads),
                          first + share_start(round, (int)task + 1, threads)};
        if (last)
            return (span){total, total};
        first += round;
        left -= round;
    }
}
