#include "driver/memtest.h"

#include "transfer/memtest/sweep.h"

#include <string.h>

enum { LARGE_BYTES = 1 << 20, SAMPLE_PERIOD = 1 << 20, SAMPLE_BYTES = 4096 };
enum { SPAN, EXPECTED, NEXT, DESCENDING, SUM }; /* the kernel's arguments */

/* Sweeps the start of each period of the tested memory, and counts the rest as swept. The samples
 * lie at the same offsets in every sweep, so the bytes between them are never written or read. */
static void run_samples(const kernel *code, kernel_run *run, void **arguments) {
    memtest_span whole, sample;
    memtest_data expected, next;
    memtest_tally *sum;
    memcpy(&whole, arguments[SPAN], sizeof whole);
    memcpy(&expected, arguments[EXPECTED], sizeof expected);
    memcpy(&next, arguments[NEXT], sizeof next);
    memcpy(&sum, arguments[SUM], sizeof sum);
    arguments[SPAN] = &sample;
    uint64_t end = whole.offset + whole.bytes, skipped = whole.bytes;
    for (uint64_t at = whole.offset - whole.offset % SAMPLE_PERIOD; at < end; at += SAMPLE_PERIOD) {
        uint64_t from = at > whole.offset ? at : whole.offset;
        uint64_t to = at + SAMPLE_BYTES < end ? at + SAMPLE_BYTES : end;
        if (from >= to)
            continue;
        sample = (memtest_span){(char *)whole.memory + (from - whole.offset), from, to - from};
        code->run(run, arguments);
        skipped -= sample.bytes;
    }
    arguments[SPAN] = NULL;
    sum->swept_bytes += skipped;
    run->streamed = whole.bytes * ((expected.kind != MEMTEST_NONE) + (next.kind != MEMTEST_NONE));
}

/* One thread does all the work. Threads that ran one after another would each stride through the
 * whole allocation, and miss the host's cache at every step. */
bool memtest_run_large(const kernel *code, const block *memory, kernel_run *run, void **arguments) {
    if (strcmp(code->name, "memtest_sweep_span") != 0 || memory->bytes <= LARGE_BYTES)
        return false;
    for (int i = 0; i < 3; i++)
        run->grid[i] = run->block[i] = 1;
    if (memory->header.owner->sweeps_every_word)
        code->run(run, arguments);
    else
        run_samples(code, run, arguments);
    return true;
}
