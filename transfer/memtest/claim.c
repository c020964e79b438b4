#include "transfer/memtest/claim.h"

#include "base/clock.h"
#include "base/sizes.h"
#include "base/units.h"
#include "device/host/limits.h"
#include "thread/watchdog.h"
#include "transfer/memtest/fault.h"
#include "transfer/memtest/pass.h"

#include <math.h>

/* Every chunk but the last is a multiple of this, the size of a GPU's page and of a huge page. */
#define PAGE_BYTES ((uint64_t)2 << 20)
/* One chunk takes at most this share of what the host can spare. Several processes that look at the
 * same moment then leave the host's reserve alone. */
#define SHARE_OF_SPARE 0.25
/* Under a time limit, the first chunk is this share of the target, and shows the device's pace. */
#define FIRST_TIMED_SHARE 0.125
/* A test that covers less than this share of what was asked for gets a warning. */
#define ENOUGH_SHARE 0.9

typedef struct claim {
    trial *subject;
    claim_request asked;
    region *memory;
    uint64_t target, chunk_bytes;
    /* These are the host's times for taking the chunks so far, and for one sweep of them. */
    double taking_seconds, sweep_seconds;
    bool out_of_time;
} claim;

double claim_default_percent(const device *target) {
    return target->kind == DEVICE_CPU ? CLAIM_HOST_PERCENT : CLAIM_GPU_PERCENT;
}

static uint64_t round_down(double bytes, uint64_t unit) {
    return (uint64_t)fmax(0, bytes) / unit * unit;
}

status claim_check_size(device *target, double bytes) {
    status outcome = device_check_room(target, bytes);
    double spare = target->uses_host_memory ? host_spare_memory("") : INFINITY;
    if (outcome != STATUS_OK || bytes <= spare)
        return outcome;
    return fail(STATUS_TOO_LARGE,
                "needs %.0f bytes (%s) of memory on %s, and the host can spare only %.0f (%s)",
                bytes, format_bytes(bytes).text, target->id, spare, format_bytes(spare).text);
}

static bool is_timed(const claim *self) {
    return isfinite(self->asked.most_seconds);
}

/* Returns how many more bytes can be taken, if a pass and the last check are to end in time. */
static double bytes_in_time(const claim *self) {
    if (!is_timed(self))
        return INFINITY;
    if (self->memory->bytes == 0)
        return fmax(PAGE_BYTES, FIRST_TIMED_SHARE * (double)self->target);
    double pass_seconds = (PASS_SWEEPS + 1) * self->sweep_seconds;
    double left = self->asked.most_seconds - (clock_now() - self->subject->started) - pass_seconds;
    return (double)self->memory->bytes * left / (self->taking_seconds + pass_seconds);
}

/* Gives the size of the next chunk, or 0 if there is to be none. The free memory is read each time,
 * because other processes may be taking it too. */
static status next_size(claim *self, uint64_t *bytes) {
    device *target = self->subject->device;
    uint64_t wanted = self->target - self->memory->bytes;
    *bytes = size_min(wanted, self->chunk_bytes);
    if (self->asked.bytes)
        return claim_check_size(target, (double)wanted);
    double room = 0, in_time = bytes_in_time(self);
    status outcome = device_fill_bytes(target, 100, &room);
    if (target->uses_host_memory)
        room = fmin(room, fmax(PAGE_BYTES, SHARE_OF_SPARE * host_spare_memory("")));
    if (fmin(room, in_time) < (double)*bytes)
        *bytes = round_down(fmin(room, in_time), PAGE_BYTES);
    self->out_of_time = *bytes == 0 && in_time < room;
    return outcome;
}

/* The chunk is written at once, since the host counts a page as used only when it is touched. The
 * page faults make that write slow, so the pace is taken from a second sweep. */
static status take_chunk(claim *self, uint64_t bytes) {
    const memtest_sweep gauge = {.expected = pass_resting_data, .next = pass_resting_data};
    region_range added = {self->memory->bytes, self->memory->bytes + bytes};
    double started = clock_now();
    status outcome = region_add(self->memory, bytes);
    if (outcome == STATUS_OK)
        outcome = region_write(self->memory, pass_resting_data, added);
    double written = clock_now();
    if (outcome == STATUS_OK && is_timed(self))
        outcome = fault_search(self->subject, self->memory, &gauge, added, 1);
    self->sweep_seconds += clock_now() - written;
    self->taking_seconds += clock_now() - started;
    return outcome;
}

/* A driver may refuse a large block when it still has smaller ones, so a refusal halves the size of
 * the chunks. A share of the free memory settles for what it can get. */
static status grow(claim *self) {
    while (self->memory->bytes < self->target) {
        trial_status(self->subject, "memtest  taking memory: %s of %s",
                     format_bytes((double)self->memory->bytes).text,
                     format_bytes((double)self->target).text);
        uint64_t bytes = 0;
        status outcome = next_size(self, &bytes);
        if (outcome != STATUS_OK || bytes == 0)
            return outcome;
        outcome = take_chunk(self, bytes);
        if (outcome == STATUS_TOO_LARGE && bytes > PAGE_BYTES)
            self->chunk_bytes = size_round_up(bytes / 2, PAGE_BYTES);
        else if (outcome == STATUS_TOO_LARGE)
            return self->asked.bytes || self->memory->bytes == 0 ? STATUS_FAILED : STATUS_OK;
        else if (outcome != STATUS_OK)
            return outcome;
    }
    return STATUS_OK;
}

/* The default share asks for no more than the host can spare, but a share that was chosen may. */
static void note_shortfall(const claim *self, double free_bytes) {
    result *measured = self->subject->result;
    double chosen = free_bytes * self->asked.fill_percent / 100;
    double asked = fmax((double)self->target, chosen), taken = (double)self->memory->bytes;
    if (self->out_of_time)
        result_label(measured, "less memory, to end in time");
    else if (taken < ENOUGH_SHARE * asked)
        result_warn(measured,
                    "only %s of the %s asked for were tested, because %s; stop other programs, or "
                    "ask for less with --fill",
                    format_bytes(taken).text, format_bytes(asked).text,
                    self->subject->device->uses_host_memory ? "the host could not spare more"
                                                            : "no more could be allocated");
}

static status claim_share(claim *self, double free_bytes) {
    device *target = self->subject->device;
    double percent = self->asked.fill_percent, bytes = 0;
    percent = isnan(percent) ? claim_default_percent(target) : percent;
    status outcome = device_fill_bytes(target, percent, &bytes);
    self->target = round_down(bytes, MEMTEST_UNIT_BYTES);
    if (outcome == STATUS_OK)
        outcome = grow(self);
    if (outcome == STATUS_OK && self->memory->bytes == 0)
        return fail(STATUS_TOO_LARGE,
                    "%g%% of the %s free on %s leaves nothing to test, once a reserve is kept",
                    percent, format_bytes(free_bytes).text, target->id);
    if (outcome == STATUS_OK)
        note_shortfall(self, free_bytes);
    return outcome;
}

static status claim_exact_size(claim *self) {
    self->target = self->asked.bytes - self->asked.bytes % MEMTEST_UNIT_BYTES;
    if (self->target != self->asked.bytes)
        result_label(self->subject->result, "whole %d-byte units only", MEMTEST_UNIT_BYTES);
    return grow(self);
}

status claim_memory(trial *subject, claim_request asked, region *memory, uint64_t *free_bytes) {
    claim self = {subject, asked, memory, .chunk_bytes = memory->sweeper->chunk_bytes};
    watchdog_step("taking the memory to test");
    status outcome = subject->device->ops->free_memory(subject->device, free_bytes);
    if (outcome != STATUS_OK)
        return outcome;
    return asked.bytes ? claim_exact_size(&self) : claim_share(&self, (double)*free_bytes);
}
