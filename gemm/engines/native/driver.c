#include "gemm/engines/native/driver.h"

#include "base/alloc.h"
#include "device/cpu/cpu.h"
#include "gemm/engines/native/shared_sweep.h"
#include "thread/pool.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 4096,
    PACK_ROWS = 128,       /* of A, in one task */
    TASK_LEAST_ROWS = 768, /* fewer would not repay packing a block of B for them */
};

struct driver {
    gemm_call call;
    const kernel *micro;
    blocking blocks;
    thread_pool *pool;
    shared_sweep *sweeps;
    char *memory; /* each thread's block of B, then the slab */
    /* The job in hand: a slab's rows of C, and its depth of A and B. */
    block a, b;
    char *c;
    bool accumulate;
    char apart[2 * CACHE_LINE];
    atomic_size_t next_task;
};

static size_t b_offset(const blocking *blocks, int thread_index) {
    return (size_t)thread_index * size_round_up(blocks->b_bytes, PAGE);
}

size_t driver_bytes(const blocking *blocks) {
    /* A block of B fills L2 evenly only if it is contiguous in memory. */
    return size_round_up(b_offset(blocks, blocks->threads) + blocks->slab_bytes, CPU_HUGE_PAGE);
}

static char *slab_at(const driver *self, size_t row, size_t deep) {
    const blocking *blocks = &self->blocks;
    return self->memory + b_offset(blocks, blocks->threads) +
           (deep / blocks->depth * blocks->slab_rows + row) * blocks->row_bytes;
}

/* A thread starts with the task of its own number, which keeps a small product's data in the same
 * caches from one call to the next. */
static void tasks_run(driver *self, pool_job *job) {
    atomic_store(&self->next_task, (size_t)self->blocks.threads);
    pool_run(self->pool, job, self);
}

static size_t task_claim(driver *self) {
    return atomic_fetch_add_explicit(&self->next_task, 1, memory_order_relaxed);
}

static void slab_pack(void *argument, int thread_index, int thread_count) {
    (void)thread_count;
    driver *self = argument;
    size_t depth = self->blocks.depth, groups = size_divide_up(self->a.lines, PACK_ROWS);
    size_t tasks = groups * size_divide_up(self->a.depth, depth);
    for (size_t task = (size_t)thread_index; task < tasks; task = task_claim(self)) {
        size_t row = task % groups * PACK_ROWS, deep = task / groups * depth;
        pack_rows(block_part(self->a, row, PACK_ROWS, deep, depth), slab_at(self, row, deep),
                  self->blocks.row_bytes);
    }
}

/* One thread leads a part of C through the slab's whole depth, so sums keep their order. */
static void part_multiply(const driver *self, span rows, size_t column, int thread_index) {
    const blocking *blocks = &self->blocks;
    char *packed = self->memory + b_offset(blocks, thread_index);
    const kernel *micro = self->micro;
    size_t size = dtype_size(self->call.out_type);
    sweep work = {.micro = micro,
                  .b = packed,
                  .c = self->c + (rows.first * self->call.ldc + column) * size,
                  .a_stride = blocks->slab_bytes ? blocks->row_bytes : self->a.stride,
                  .panel_bytes = blocks->panel_bytes,
                  .c_stride = self->call.ldc * size,
                  .rows = rows.end - rows.first};
    for (size_t deep = 0; deep < self->b.depth; deep += blocks->depth) {
        block b = block_part(self->b, column, blocks->width, deep, blocks->depth);
        work.a = blocks->slab_bytes ? slab_at(self, rows.first, deep)
                                    : block_part(self->a, rows.first, 0, deep, 0).first;
        work.columns = b.lines;
        work.steps = block_steps(b);
        work.accumulate = self->accumulate || deep > 0;
        pack_panels(b, micro->columns, packed, blocks->panel_bytes);
        for (size_t panel = 0; micro->finish_panel && panel * micro->columns < b.lines; panel++)
            micro->finish_panel(packed + panel * blocks->panel_bytes, work.steps);
        shared_sweep_run(&self->sweeps[thread_index], &work);
    }
}

/* Tiles are numbered down each block of columns in turn, so that a run of them needs few blocks of
 * B. Within a block, a row of tiles belongs to the run that holds its last tile. */
static void tiles_multiply(const driver *self, span tiles, int thread_index) {
    size_t wide = self->micro->columns, panels = self->blocks.width / wide;
    size_t high = size_divide_up(self->a.lines, TILE_ROWS),
           all_panels = size_divide_up(self->b.lines, wide);
    for (size_t panel = tiles.first / (panels * high) * panels; panel * high < tiles.end;
         panel += panels) {
        size_t start = panel * high, across = size_min(panels, all_panels - panel);
        span rows = {(size_max(tiles.first, start) - start) / across * TILE_ROWS,
                     size_min((tiles.end - start) / across * TILE_ROWS, self->a.lines)};
        if (rows.first < rows.end)
            part_multiply(self, rows, panel * wide, thread_index);
    }
}

static void slab_multiply(void *argument, int thread_index, int thread_count) {
    driver *self = argument;
    size_t wide = self->micro->columns;
    size_t total = size_divide_up(self->a.lines, TILE_ROWS) * size_divide_up(self->b.lines, wide);
    size_t least = TASK_LEAST_ROWS / TILE_ROWS * (self->blocks.width / wide);
    for (size_t task = (size_t)thread_index;; task = task_claim(self)) {
        span tiles = blocking_task(total, thread_count, least, task);
        if (tiles.first == tiles.end)
            break;
        tiles_multiply(self, tiles, thread_index);
    }
    shared_sweep_help(self->sweeps, thread_index, thread_count);
}

void driver_multiply(driver *self, const void *a, const void *b, void *c) {
    const gemm_call *call = &self->call;
    const blocking *blocks = &self->blocks;
    size_t size = dtype_size(call->type);
    block all_a = {self->micro->a_format, a, call->lda * size, !call->trans_a, call->m, call->k};
    block all_b = {self->micro->b_format, b, call->ldb * size, call->trans_b, call->n, call->k};
    for (size_t row = 0; row < call->m; row += blocks->slab_rows)
        for (size_t deep = 0; deep < call->k; deep += blocks->slab_depth) {
            self->a = block_part(all_a, row, blocks->slab_rows, deep, blocks->slab_depth);
            self->b = block_part(all_b, 0, call->n, deep, blocks->slab_depth);
            self->c = (char *)c + row * call->ldc * dtype_size(call->out_type);
            self->accumulate = deep > 0;
            if (blocks->slab_bytes)
                tasks_run(self, slab_pack);
            tasks_run(self, slab_multiply);
        }
}

/* Takes the page faults now, and puts each block of B on its thread's NUMA node. */
static void memory_touch(void *argument, int thread_index, int thread_count) {
    driver *self = argument;
    const blocking *blocks = &self->blocks;
    size_t first = share_start(blocks->slab_bytes, thread_index, thread_count);
    memset(self->memory + b_offset(blocks, thread_index), 0, blocks->b_bytes);
    memset(slab_at(self, 0, 0) + first, 0,
           share_start(blocks->slab_bytes, thread_index + 1, thread_count) - first);
}

status driver_create(const gemm_call *call, const kernel *micro, const blocking *blocks,
                     driver **created) {
    thread_pool *pool = NULL;
    status outcome = pool_create(blocks->threads, &pool);
    if (outcome != STATUS_OK)
        return outcome;
    void *memory = NULL;
    outcome = cpu_device()->ops->allocate(cpu_device(), driver_bytes(blocks), &memory);
    if (outcome != STATUS_OK) {
        pool_destroy(pool);
        return outcome;
    }
    driver *self = xmalloc(sizeof *self);
    *self =
        (driver){.call = *call, .micro = micro, .blocks = *blocks, .pool = pool, .memory = memory};
    self->sweeps = xcalloc((size_t)blocks->threads, sizeof *self->sweeps);
    pool_run(pool, memory_touch, self);
    *created = self;
    return STATUS_OK;
}

status driver_destroy(driver *self) {
    status outcome = cpu_device()->ops->release(cpu_device(), self->memory);
    free(self->sweeps);
    pool_destroy(self->pool);
    free(self);
    return outcome;
}
