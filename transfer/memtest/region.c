#include "transfer/memtest/region.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "thread/watchdog.h"

#include <inttypes.h>
#include <stdlib.h>

status region_add(region *self, uint64_t bytes) {
    device *target = self->sweeper->queue->device;
    void *memory = NULL;
    status outcome = target->ops->try_allocate(target, bytes, &memory);
    if (outcome != STATUS_OK)
        return outcome;
    self->chunks = xgrow(self->chunks, self->count, sizeof *self->chunks);
    self->chunks[self->count++] = (memtest_span){memory, self->bytes, bytes};
    self->bytes += bytes;
    return STATUS_OK;
}

status region_release(region *self) {
    status_keeper first = {0};
    for (size_t i = 0; i < self->count; i++) {
        device *target = self->sweeper->queue->device;
        status_keep(&first, target->ops->release(target, self->chunks[i].memory));
        watchdog_beat();
    }
    free(self->chunks);
    *self = (region){.sweeper = self->sweeper};
    return status_kept(&first);
}

region_range region_whole(const region *self) {
    return (region_range){0, self->bytes};
}

static const memtest_span *chunk_at(const region *self, uint64_t offset) {
    const memtest_span *chunk = self->chunks;
    while (offset >= chunk->offset + chunk->bytes)
        chunk++;
    return chunk;
}

uint64_t region_address(const region *self, uint64_t offset) {
    const memtest_span *chunk = chunk_at(self, offset);
    return (uintptr_t)chunk->memory + (offset - chunk->offset);
}

/* Takes from one end of the range as much as lies in one chunk. */
static memtest_span take_span(const region *self, region_range *left, bool descending) {
    const memtest_span *chunk = chunk_at(self, descending ? left->end - 1 : left->start);
    uint64_t start = size_max(left->start, chunk->offset);
    uint64_t end = size_min(left->end, chunk->offset + chunk->bytes);
    if (descending)
        left->end = start;
    else
        left->start = end;
    return (memtest_span){(char *)chunk->memory + (start - chunk->offset), start, end - start};
}

status region_sweep_batch(const region *self, const memtest_sweep *sweep, region_range *left,
                          memtest_tally *tally) {
    sweeper *runner = self->sweeper;
    uint64_t queued = 0;
    status outcome = watchdog_check();
    while (outcome == STATUS_OK && left->start < left->end && queued < runner->batch_bytes) {
        memtest_span span = take_span(self, left, sweep->descending);
        outcome = runner->engine->sweep(runner, sweep, span);
        queued += span.bytes;
    }
    memtest_tally seen = {0};
    if (outcome == STATUS_OK)
        outcome = runner->engine->collect(runner, &seen);
    watchdog_beat();
    if (outcome != STATUS_OK)
        return outcome;
    if (seen.swept_bytes != queued)
        return fail(STATUS_WRONG,
                    "the test on the device did not run, or its report was lost: it saw %llu of "
                    "%" PRIu64 " bytes",
                    seen.swept_bytes, queued);
    if (seen.offset >= self->bytes)
        return fail(STATUS_WRONG, "the test on the device returned a corrupted report");
    memtest_tally_add(tally, seen);
    return STATUS_OK;
}

status region_sweep(const region *self, const memtest_sweep *sweep, region_range range,
                    memtest_tally *tally) {
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && range.start < range.end)
        outcome = region_sweep_batch(self, sweep, &range, tally);
    return outcome;
}

status region_write(const region *self, memtest_data data, region_range range) {
    return region_sweep(self, &(memtest_sweep){.next = data}, range, &(memtest_tally){0});
}
