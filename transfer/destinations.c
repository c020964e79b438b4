#include "transfer/destinations.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/sizes.h"
#include "device/cpu/cpu.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_DESTINATIONS = 8,
    SHARE_OF_FREE_MEMORY = 4, /* the cases that run together take a quarter between them */
    MOST_WORKERS = 8,
    LEAST_BYTES_PER_WORKER = 4 << 20,
};

struct destinations {
    const trial *subject;
    destinations_request asked;
    void *buffers[MOST_DESTINATIONS];
    size_t count;
    int64_t timed, untimed;  /* the copies that have been checked */
    pattern_checker checker; /* for a GPU's memory */
    thread_pool *workers;    /* for host memory */
};

static bool is_on_host(const destinations *self) {
    return self->asked.where.kind != LOCATION_DEVICE;
}

static status open_on_gpu(destinations *self) {
    location where = self->asked.where;
    device *gpu = where.queue->device;
    size_t bytes = self->asked.bytes;
    uint64_t free_bytes = 0;
    status outcome = location_attach(where);
    if (outcome == STATUS_OK)
        outcome = pattern_checker_open(&self->checker, where.queue);
    if (outcome == STATUS_OK)
        outcome = gpu->ops->free_memory(gpu, &free_bytes);
    size_t room = (free_bytes + bytes) / SHARE_OF_FREE_MEMORY / (size_t)self->subject->companions;
    while (outcome == STATUS_OK && self->count < MOST_DESTINATIONS &&
           (self->count + 1) * bytes <= room)
        outcome = location_allocate(where, bytes, &self->buffers[self->count++]);
    return outcome;
}

/* The host keeps to one destination, since pinning memory is slow. Its threads keep the pause
 * between two batches to milliseconds, so that a GPU has little time to lower its clocks or its
 * link's speed. */
static status open_on_host(destinations *self) {
    const destinations_request *asked = &self->asked;
    size_t threads = size_min((size_t)(cpu_device()->units / self->subject->companions),
                              size_min(asked->bytes / LEAST_BYTES_PER_WORKER, MOST_WORKERS));
    self->workers = asked->workers;
    return self->workers ? STATUS_OK : pool_create((int)size_max(threads, 1), &self->workers);
}

status destinations_open(trial *subject, destinations_request asked, destinations **opened) {
    destinations *self = *opened = xmalloc(sizeof *self);
    *self =
        (destinations){.subject = subject, .asked = asked, .buffers = {asked.first}, .count = 1};
    status outcome = is_on_host(self) ? open_on_host(self) : open_on_gpu(self);
    subject->max_batch = (int64_t)size_min((size_t)subject->max_batch, self->count);
    return outcome;
}

status destinations_close(destinations *self) {
    if (!self)
        return STATUS_OK;
    status_keeper first = {0};
    for (size_t i = 1; i < self->count; i++)
        status_keep(&first, location_release(self->asked.where, self->buffers[i]));
    if (!is_on_host(self)) {
        status_keep(&first, location_attach(self->asked.where));
        status_keep(&first, pattern_checker_close(&self->checker));
    }
    if (self->workers != self->asked.workers)
        pool_destroy(self->workers);
    free(self);
    return status_kept(&first);
}

void *destinations_at(const destinations *self, int64_t copy) {
    return self->buffers[(size_t)copy % self->count];
}

/* On the host, the poison bypasses the caches, or the timed copy would pay for evicting it.
 *
 * On a GPU, the poison evicts the source from the L2 cache, and leaves dirty lines there just as a
 * previous copy would. Writing them back makes up for the end of the batch's own output, which is
 * still in the cache when the timer stops. */
status destinations_poison(destinations *self, int64_t copies) {
    pattern poison = pattern_poison(self->asked.data);
    if (is_on_host(self)) {
        pattern_fill_uncached(self->workers, poison, self->asked.first, self->asked.bytes);
        return STATUS_OK;
    }
    status outcome = STATUS_OK;
    for (int64_t i = 0; i < copies && outcome == STATUS_OK; i++)
        outcome = location_fill(self->asked.where, poison, self->buffers[i], self->asked.bytes);
    return outcome;
}

static status check_one(const destinations *self, const void *buffer) {
    const destinations_request *asked = &self->asked;
    return is_on_host(self)
               ? pattern_check_parallel(self->workers, asked->data, 0, buffer, asked->bytes)
               : pattern_checker_run(&self->checker, asked->data, 0, buffer, asked->bytes);
}

status destinations_check(destinations *self, int64_t copies) {
    bool timed = self->subject->timing;
    int64_t *checked = timed ? &self->timed : &self->untimed;
    status outcome = is_on_host(self) ? STATUS_OK : location_attach(self->asked.where);
    for (int64_t i = 0; i < copies && outcome == STATUS_OK; i++) {
        outcome = check_one(self, self->buffers[i]);
        ++*checked;
    }
    if (outcome != STATUS_WRONG)
        return outcome;
    return fail(outcome, "%s copy %" PRId64 " (%s): %s", timed ? "timed" : "untimed", *checked,
                clock_utc().text, error_text());
}

int64_t destinations_checked(const destinations *self) {
    return self->timed + self->untimed;
}
