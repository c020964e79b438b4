#include "transfer/pattern/pattern.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "thread/watchdog.h"
#include "transfer/pattern/cuda/pattern_kernels.h"
#include "transfer/streaming.h"

#include <inttypes.h>
#include <stdlib.h>

/* The watchdog gets a heartbeat after each chunk of this size. */
#define CHUNK_BYTES ((uint64_t)64 << 20)
enum { PIECE_BYTES = 16 << 10 }; /* fits in a core's first cache */

pattern pattern_create(uint64_t seed, uint64_t variant) {
    return (pattern){.key = random_draw(seed, variant)};
}

pattern pattern_as_numbers(pattern data, element_type type, element_type other) {
    data.number_bits = (unsigned)size_min(element_exact_bits(type), element_exact_bits(other));
    data.type = type;
    return data;
}

pattern pattern_poison(pattern data) {
    data.flip = ~data.flip;
    return data;
}

static pattern_span span_of(pattern data, uint64_t offset, const void *memory, size_t bytes) {
    return (pattern_span){data, offset, (unsigned char *)memory, bytes};
}

/* Returns up to `most` bytes of the span, beginning at `start`. */
static pattern_span span_part(pattern_span whole, uint64_t start, uint64_t most) {
    return span_of(whole.data, whole.offset + start, whole.memory + start,
                   size_min(whole.bytes - start, most));
}

/* `part` is the tally of the `bytes` bytes that follow those of `whole`. */
static void tally_append(pattern_tally *whole, pattern_tally part, uint64_t bytes) {
    whole->good_bytes += part.good_bytes;
    whole->from_first_bad =
        whole->from_first_bad ? whole->from_first_bad + bytes : part.from_first_bad;
}

static void span_fill(pattern_span span) {
    for (uint64_t done = 0; done < span.bytes; done += CHUNK_BYTES) {
        pattern_span_fill(span_part(span, done, CHUNK_BYTES), 0, 1);
        watchdog_beat();
    }
}

static pattern_tally span_check(pattern_span span) {
    pattern_tally tally = {0};
    for (uint64_t done = 0; done < span.bytes; done += CHUNK_BYTES) {
        pattern_span part = span_part(span, done, CHUNK_BYTES);
        tally_append(&tally, pattern_span_check(part, 0, 1), part.bytes);
        watchdog_beat();
    }
    return tally;
}

status pattern_judge(pattern_tally tally, uint64_t offset, uint64_t bytes) {
    uint64_t good = tally.good_bytes, first_bad = offset + bytes - tally.from_first_bad;
    if (tally.from_first_bad)
        return fail(STATUS_WRONG,
                    "%" PRIu64 " of %" PRIu64 " bytes %s wrong, the first at offset %" PRIu64,
                    bytes - good, bytes, bytes - good == 1 ? "is" : "are", first_bad);
    if (good != bytes)
        return fail(STATUS_WRONG, "the checking kernel saw %" PRIu64 " of %" PRIu64 " bytes", good,
                    bytes);
    return STATUS_OK;
}

void pattern_fill(pattern data, uint64_t offset, void *host, size_t bytes) {
    span_fill(span_of(data, offset, host, bytes));
}

status pattern_check(pattern data, uint64_t offset, const void *host, size_t bytes) {
    return pattern_judge(span_check(span_of(data, offset, host, bytes)), offset, bytes);
}

typedef struct shared_span {
    pattern_span whole;
    pattern_tally *tallies; /* one for each thread */
} shared_span;

static pattern_span span_share(pattern_span whole, int thread_index, int thread_count) {
    size_t start = share_start(whole.bytes, thread_index, thread_count);
    return span_part(whole, start,
                     share_start(whole.bytes, thread_index + 1, thread_count) - start);
}

static void fill_share(void *argument, int thread_index, int thread_count) {
    const shared_span *shared = argument;
    span_fill(span_share(shared->whole, thread_index, thread_count));
}

/* Makes the pattern piece by piece in the cache, and streams each piece to its place. A pool of one
 * runs on the calling thread. */
static void stream_share(void *argument, int thread_index, int thread_count) {
    const shared_span *shared = argument;
    pattern_span own = span_share(shared->whole, thread_index, thread_count);
    _Alignas(CACHE_LINE) unsigned char piece[PIECE_BYTES];
    thread_pool *alone = NULL;
    require_zero(pool_create(1, &alone) != STATUS_OK, "pool_create");
    for (uint64_t done = 0; done < own.bytes; done += PIECE_BYTES) {
        pattern_span part = span_part(own, done, PIECE_BYTES);
        pattern_span_fill(span_of(part.data, part.offset, piece, part.bytes), 0, 1);
        streaming_copy_parallel(alone, part.memory, piece, part.bytes, 1);
        if (done % CHUNK_BYTES == 0)
            watchdog_beat();
    }
    pool_destroy(alone);
}

static void check_share(void *argument, int thread_index, int thread_count) {
    const shared_span *shared = argument;
    shared->tallies[thread_index] =
        span_check(span_share(shared->whole, thread_index, thread_count));
}

void pattern_fill_parallel(thread_pool *workers, pattern data, uint64_t offset, void *host,
                           size_t bytes) {
    shared_span shared = {.whole = span_of(data, offset, host, bytes)};
    pool_run(workers, fill_share, &shared);
}

void pattern_fill_uncached(thread_pool *workers, pattern data, void *host, size_t bytes) {
    shared_span shared = {.whole = span_of(data, 0, host, bytes)};
    pool_run(workers, stream_share, &shared);
}

status pattern_check_parallel(thread_pool *workers, pattern data, uint64_t offset, const void *host,
                              size_t bytes) {
    int thread_count = pool_size(workers);
    shared_span shared = {span_of(data, offset, host, bytes),
                          xcalloc((size_t)thread_count, sizeof(pattern_tally))};
    pool_run(workers, check_share, &shared);
    pattern_tally tally = {0};
    for (int i = 0; i < thread_count; i++)
        tally_append(&tally, shared.tallies[i], span_share(shared.whole, i, thread_count).bytes);
    free(shared.tallies);
    return pattern_judge(tally, offset, bytes);
}

static status fill_on_host(stream *queue, pattern_span span) {
    span_fill(span);
    return queue->device->ops->wait(queue);
}

static status check_on_host(stream *queue, pattern_span span, void *sum, pattern_tally *tally) {
    (void)queue, (void)sum;
    *tally = span_check(span);
    return STATUS_OK;
}

/* Both functions return only when their work has finished. */
static const struct {
    status (*fill)(stream *queue, pattern_span span);
    status (*check)(stream *queue, pattern_span span, void *sum, pattern_tally *pinned);
} kernels[] = {
    [VENDOR_CPU] = {fill_on_host, check_on_host},
    [VENDOR_CUDA] = {IF_CUDA(cuda_pattern_fill), IF_CUDA(cuda_pattern_check)},
};
REQUIRE_EVERY_VENDOR(kernels);

status pattern_fill_device(stream *queue, pattern data, uint64_t offset, void *memory,
                           size_t bytes) {
    return kernels[queue->device->vendor].fill(queue, span_of(data, offset, memory, bytes));
}

status pattern_checker_open(pattern_checker *self, stream *queue) {
    device *owner = queue->device;
    *self = (pattern_checker){.queue = queue};
    status outcome = owner->ops->allocate(owner, sizeof(pattern_tally), &self->sum);
    return outcome == STATUS_OK
               ? owner->ops->allocate_host(owner, sizeof(pattern_tally), &self->pinned)
               : outcome;
}

status pattern_checker_run(const pattern_checker *self, pattern data, uint64_t offset,
                           const void *memory, size_t bytes) {
    pattern_tally *tally = self->pinned;
    status outcome = kernels[self->queue->device->vendor].check(
        self->queue, span_of(data, offset, memory, bytes), self->sum, tally);
    return outcome == STATUS_OK ? pattern_judge(*tally, offset, bytes) : outcome;
}

status pattern_checker_close(pattern_checker *self) {
    if (!self->queue)
        return STATUS_OK;
    device *owner = self->queue->device;
    status_keeper first = {0};
    /* This is released before the pinned memory, because releasing it waits for the kernels. */
    status_keep(&first, owner->ops->release(owner, self->sum));
    status_keep(&first, owner->ops->release_host(owner, self->pinned));
    return status_kept(&first);
}

status pattern_check_device(stream *queue, pattern data, uint64_t offset, const void *memory,
                            size_t bytes) {
    pattern_checker checker;
    status outcome = pattern_checker_open(&checker, queue);
    if (outcome == STATUS_OK)
        outcome = pattern_checker_run(&checker, data, offset, memory, bytes);
    status_keeper first = {0};
    status_keep(&first, outcome);
    status_keep(&first, pattern_checker_close(&checker));
    return status_kept(&first);
}
