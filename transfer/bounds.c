#include "transfer/bounds.h"

#include "base/alloc.h"
#include "base/units.h"
#include "device/host/pcie_path.h"
#include "device/timing.h"
#include "thread/watchdog.h"

#include <math.h>

#define USUAL_BYTES ((int64_t)256 << 20)
#define SHARE_OF_MEMORY 32 /* a default buffer takes at most 1/32 of the memory */
/* Unless a result is labelled as cached, the cache holds at most a quarter of its data, which could
 * raise its rate to 4/3 of the peak. This share is the project's own margin above that, so a rate
 * beyond it comes from a faulty timer. */
#define IMPOSSIBLE_SHARE_OF_PEAK 1.5
/* A GPU that another process also uses may record an event a few milliseconds late. */
#define LATE_EVENT_SECONDS 5e-3
#define TIMER_TRIES 5

static int64_t within_memory(const device *target, int64_t bytes) {
    while (target->memory_bytes && (uint64_t)bytes > target->memory_bytes / SHARE_OF_MEMORY &&
           bytes > 4096)
        bytes /= 2;
    return bytes;
}

int64_t bounds_large_size(const device *target) {
    int64_t bytes = USUAL_BYTES;
    while ((uint64_t)bytes < 4 * target->cache_bytes)
        bytes *= 2;
    return within_memory(target, bytes);
}

int64_t bounds_link_size(const device *gpu) {
    return within_memory(gpu, USUAL_BYTES);
}

bool bounds_label_cache(result *measured, double footprint, uint64_t cache_bytes) {
    if (!cache_bytes) {
        result_label(measured, "cache size unknown");
        return true;
    }
    if (footprint >= 4 * (double)cache_bytes)
        return false;
    props_set_bool(measured->details, KEY_IN_CACHE, true);
    result_label(measured, footprint <= (double)cache_bytes ? "fits in cache" : "partly in cache");
    return true;
}

double bounds_link_gbs(const device *gpu) {
    double generation = props_real(gpu->facts, KEY_PCIE_CARD_GEN);
#ifndef __x86_64__
    /* Grace and POWER9 attach their GPUs by NVLink, which not every driver reports. */
    generation = 0;
#endif
    double width = fmax(props_real(gpu->facts, KEY_PCIE_CARD_WIDTH),
                        props_real(gpu->facts, KEY_PCIE_MAX_WIDTH));
    return props_is(gpu->facts, KEY_HOST_LINK, "pcie") ? pcie_lane_gbs(generation) * width : NAN;
}

status bounds_check_peak(const result *measured) {
    if (!(measured->rate.median > measured->peak * IMPOSSIBLE_SHARE_OF_PEAK))
        return STATUS_OK;
    return fail(STATUS_FAILED,
                "the timer of %s cannot be right: it gives %.1f times the hardware's peak of %s "
                "GB/s (gemmbench timer tests it)",
                measured->device, measured->rate.median / measured->peak,
                format_number(measured->peak).text);
}

typedef struct retimed_batch {
    trial *trial;
    int64_t iterations;
    bool wait_first; /* the timer is stopped only after a wait for the work */
} retimed_batch;

static status run_again(void *argument) {
    const retimed_batch *batch = argument;
    trial *subject = batch->trial;
    status outcome = subject->spec->benchmark->run(subject, batch->iterations);
    if (outcome == STATUS_OK && batch->wait_first)
        outcome = subject->device->ops->wait(subject->stream);
    watchdog_beat();
    return outcome;
}

static status time_again(trial *self, int64_t iterations, bool wait_first, double *seconds) {
    retimed_batch batch = {self, iterations, wait_first};
    return stream_time(self->stream, BY_DEVICE, run_again, &batch, seconds);
}

/* A busy host also makes the wait long, but not every time, so only a timer that falls short in
 * every try is blamed. */
status bounds_check_timer(trial *self, int64_t iterations) {
    double claimed = self->result->seconds.median * (double)iterations, waited = 0;
    for (int i = 0; i < TIMER_TRIES; i++) {
        status outcome = i ? time_again(self, iterations, false, &claimed) : STATUS_OK;
        if (outcome == STATUS_OK)
            outcome = time_again(self, iterations, true, &waited);
        if (outcome != STATUS_OK || waited <= 2 * claimed + LATE_EVENT_SECONDS)
            return outcome;
    }
    return fail(STATUS_FAILED,
                "the timer of %s stops before the work has finished: it gave %s for a batch that "
                "takes %s",
                self->device->id, format_seconds(claimed).text, format_seconds(waited).text);
}
