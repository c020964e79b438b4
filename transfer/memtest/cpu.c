/* Sweeps host memory, with each thread on its own part of a span. The stores are ordinary ones. A
 * sweep has just read the line that it writes, so streaming stores would save no traffic. */
#include "base/alloc.h"
#include "base/sizes.h"
#include "device/cpu/features.h"
#include "thread/pool.h"
#include "transfer/memtest/engine.h"

#include <stdlib.h>

#define INLINED static inline __attribute__((always_inline))
/* With this much for each thread, the wait for the slowest one is a small part of the time. */
#define THREAD_CHUNK_BYTES ((uint64_t)64 << 20)

/* The compiler splits these vectors where the registers are narrower. */
typedef uint64_t words __attribute__((vector_size(32), may_alias));
typedef uint32_t halves __attribute__((vector_size(32)));

enum {
    VECTOR_WORDS = sizeof(words) / MEMTEST_WORD_BYTES,
    BLOCK_VECTORS = 8, /* One branch covers the comparisons of a block. */
    BLOCK_BYTES = BLOCK_VECTORS * sizeof(words),
    PREFETCH_BYTES = 2048,
};

typedef void block_sweep(const memtest_sweep *sweep, memtest_span span, memtest_tally *tally);

typedef struct cpu_sweeper {
    thread_pool *workers;
    block_sweep *sweep_blocks;
    memtest_tally *tallies; /* one for each thread */
} cpu_sweeper;

/* A generator gives the words of memtest_word, a vector at a time. */
typedef struct generator {
    words counter, step, flip;
    bool is_random;
} generator;

/* `direction` is 1 for rising offsets, and -1 for falling ones. */
INLINED void generator_start(generator *self, memtest_data data, uint64_t offset,
                             int64_t direction) {
    uint64_t per_word = memtest_counter(data, 1) - memtest_counter(data, 0);
    self->is_random = data.kind == MEMTEST_RANDOM;
    self->counter =
        memtest_counter(data, offset / MEMTEST_WORD_BYTES) + (words){0, 1, 2, 3} * per_word;
    self->step = (words){0} + (uint64_t)direction * VECTOR_WORDS * per_word;
    self->flip = (words){0} + data.flip;
}

INLINED void generator_next(generator *self, words *made) {
    words value = self->counter;
    if (self->is_random) {
        halves hashes = (halves)(value ^ value >> 32 ^ value << 32) * MEMTEST_FACTOR;
        value ^= (words)(hashes ^ hashes >> 16);
    }
    *made = value ^ self->flip;
    self->counter += self->step;
}

static void compare_vector(memtest_data expected, uint64_t offset, const words *found,
                           memtest_tally *tally) {
    for (int i = 0; i < VECTOR_WORDS; i++)
        memtest_compare(tally, expected, offset / MEMTEST_WORD_BYTES + (uint64_t)i, (*found)[i]);
}

/* The span is a whole number of blocks. Accesses are volatile so that each word is read exactly
 * once, and what is reported is what was compared. */
INLINED void sweep_blocks(const memtest_sweep *sweep, memtest_span span, memtest_tally *tally) {
    const bool reads = sweep->expected.kind != MEMTEST_NONE;
    const bool writes = sweep->next.kind != MEMTEST_NONE;
    const int64_t direction = sweep->descending ? -1 : 1;
    const uint64_t step = (uint64_t)direction * sizeof(words);
    uint64_t at = sweep->descending ? span.bytes - sizeof(words) : 0;
    generator expected, next;
    generator_start(&expected, sweep->expected, span.offset + at, direction);
    generator_start(&next, sweep->next, span.offset + at, direction);
    for (uint64_t done = 0; done < span.bytes; done += BLOCK_BYTES, at += BLOCK_VECTORS * step) {
        words found[BLOCK_VECTORS], differences = {0}, made;
        volatile words *block = (words *)((char *)span.memory + at);
        for (int line = 0; line < BLOCK_BYTES; line += CACHE_LINE)
            __builtin_prefetch((void *)((uintptr_t)block + direction * (PREFETCH_BYTES + line)));
#pragma GCC unroll 8
        for (int i = 0; reads && i < BLOCK_VECTORS; i++) {
            generator_next(&expected, &made);
            found[i] = block[direction * i];
            differences |= found[i] ^ made;
        }
        if (differences[0] | differences[1] | differences[2] | differences[3])
            for (int i = 0; i < BLOCK_VECTORS; i++)
                compare_vector(sweep->expected, span.offset + at + (uint64_t)i * step, &found[i],
                               tally);
#pragma GCC unroll 8
        for (int i = 0; writes && i < BLOCK_VECTORS; i++) {
            generator_next(&next, &made);
            block[direction * i] = made;
        }
    }
    tally->swept_bytes += span.bytes;
}

static void sweep_blocks_baseline(const memtest_sweep *sweep, memtest_span span,
                                  memtest_tally *tally) {
    sweep_blocks(sweep, span, tally);
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void
sweep_blocks_avx2(const memtest_sweep *sweep, memtest_span span, memtest_tally *tally) {
    sweep_blocks(sweep, span, tally);
}
#endif

static void sweep_words(const memtest_sweep *sweep, memtest_span span, memtest_tally *tally) {
    for (uint64_t done = 0; done < span.bytes; done += MEMTEST_WORD_BYTES) {
        uint64_t at = sweep->descending ? span.bytes - MEMTEST_WORD_BYTES - done : done;
        uint64_t index = (span.offset + at) / MEMTEST_WORD_BYTES;
        volatile uint64_t *word = (uint64_t *)((char *)span.memory + at);
        if (sweep->expected.kind != MEMTEST_NONE)
            memtest_compare(tally, sweep->expected, index, *word);
        if (sweep->next.kind != MEMTEST_NONE)
            *word = memtest_word(sweep->next, index);
    }
    tally->swept_bytes += span.bytes;
}

typedef struct shared_sweep {
    const cpu_sweeper *state;
    const memtest_sweep *sweep;
    memtest_span span;
} shared_sweep;

static memtest_span span_between(memtest_span whole, uint64_t start, uint64_t end) {
    return (memtest_span){(char *)whole.memory + start, whole.offset + start, end - start};
}

/* The threads share the aligned blocks. The first also takes the words on either side of them. */
static void sweep_share(void *argument, int thread_index, int thread_count) {
    const shared_sweep *job = argument;
    memtest_span span = job->span;
    memtest_tally *tally = &job->state->tallies[thread_index];
    size_t head = size_min((0 - (uintptr_t)span.memory) % BLOCK_BYTES, span.bytes);
    size_t blocks = (span.bytes - head) / BLOCK_BYTES;
    size_t start = head + BLOCK_BYTES * share_start(blocks, thread_index, thread_count);
    size_t end = head + BLOCK_BYTES * share_start(blocks, thread_index + 1, thread_count);
    job->state->sweep_blocks(job->sweep, span_between(span, start, end), tally);
    if (thread_index == 0) {
        sweep_words(job->sweep, span_between(span, 0, head), tally);
        sweep_words(job->sweep, span_between(span, head + BLOCK_BYTES * blocks, span.bytes), tally);
    }
}

static status cpu_open(sweeper *self) {
    cpu_sweeper *state = self->state = xcalloc(1, sizeof *state);
    state->tallies = xcalloc((size_t)self->threads, sizeof *state->tallies);
    state->sweep_blocks = sweep_blocks_baseline;
    self->name = "portable vector loop";
#ifdef __x86_64__
    if (cpu_has(CPU_AVX2)) {
        state->sweep_blocks = sweep_blocks_avx2;
        self->name = "AVX2 loop";
    }
#endif
    size_t busy_cores = size_min((size_t)self->threads, (size_t)self->queue->device->units);
    self->chunk_bytes = self->batch_bytes = THREAD_CHUNK_BYTES * busy_cores;
    return pool_create(self->threads, &state->workers);
}

static status cpu_sweep(sweeper *self, const memtest_sweep *sweep, memtest_span span) {
    const cpu_sweeper *state = self->state;
    pool_run(state->workers, sweep_share, &(shared_sweep){state, sweep, span});
    return STATUS_OK;
}

static status cpu_collect(sweeper *self, memtest_tally *tally) {
    cpu_sweeper *state = self->state;
    *tally = (memtest_tally){0};
    for (int i = 0; i < self->threads; i++) {
        memtest_tally_add(tally, state->tallies[i]);
        state->tallies[i] = (memtest_tally){0};
    }
    return STATUS_OK;
}

static status cpu_close(sweeper *self) {
    cpu_sweeper *state = self->state;
    pool_destroy(state->workers);
    free(state->tallies);
    free(state);
    return STATUS_OK;
}

const memtest_engine cpu_memtest_engine = {cpu_open, cpu_sweep, cpu_collect, cpu_close};
