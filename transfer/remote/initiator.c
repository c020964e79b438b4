#include "transfer/remote/initiator.h"

#include "base/clock.h"
#include "thread/backoff.h"
#include "thread/watchdog.h"

/* A transfer fails after this long without progress. Heartbeats cannot show that, because the
 * server may be alive while UCX's own connection is cut, as by a firewall. */
#define STALL_SECONDS 15.0
#define POLLS_BETWEEN_CHECKS 16

/* After spinning for this long, a short sleep adds nothing noticeable to the measured time. */
static const backoff pace = {.spin_seconds = 0.2, .longest_nap = 2e-4};

/* Pauses between two polls, and fails if there has been no progress for too long. `since` is the
 * time of the last progress. */
static status pause_unless_stalled(double since) {
    if (clock_now() - since > STALL_SECONDS)
        return fail(STATUS_FAILED,
                    "nothing moved for %g s, though the server answers; can UCX's "
                    "own connections get through?",
                    STALL_SECONDS);
    backoff_pause(pace, since);
    watchdog_beat();
    return watchdog_check();
}

/* Waits until at most `keep` operations are in flight. */
static status drain(initiator *self, size_t keep) {
    transport *net = self->local->transport;
    double idle_since = 0;
    for (unsigned idle = 0;;) {
        size_t in_flight = 0;
        status outcome = net->reap(net, &in_flight);
        if (outcome != STATUS_OK || in_flight <= keep)
            return outcome;
        idle = net->progress(net) ? 0 : idle + 1;
        if (idle == 0 || idle % POLLS_BETWEEN_CHECKS != 0)
            continue;
        if (idle == POLLS_BETWEEN_CHECKS)
            idle_since = clock_now();
        outcome = pause_unless_stalled(idle_since);
        if (outcome != STATUS_OK)
            return outcome;
    }
}

static status complete_remotely(initiator *self) {
    transport *net = self->local->transport;
    status outcome = drain(self, TRANSPORT_WINDOW - 1);
    if (outcome == STATUS_OK)
        outcome = net->flush(net);
    return outcome == STATUS_OK ? drain(self, 0) : outcome;
}

static status post_block(initiator *self, uint64_t number) {
    const side *local = self->local;
    char *region = local->pool ? local->pool : local->buffer;
    watchdog_beat();
    status outcome = watchdog_check();
    if (outcome != STATUS_OK)
        return outcome;
    return local->transport->post(local->transport, local->config.write,
                                  region + side_block_offset(&local->config, local->pool, number),
                                  side_block_offset(&local->config, self->remote_is_staged, number),
                                  side_block_bytes(&local->config, number));
}

static status request_staging(initiator *self, uint64_t number) {
    transport *net = self->local->transport;
    size_t slot = number % side_slot_count(&self->local->config);
    self->requested[slot] = side_block_tag(&self->local->config, number);
    return net->post(net, true, &self->requested[slot], offsetof(side_signals, requested) + slot,
                     1);
}

static bool is_staged(const initiator *self, uint64_t number) {
    const side_config *config = &self->local->config;
    return self->completed[number % side_slot_count(config)] == side_block_tag(config, number);
}

static status await_staged(initiator *self, uint64_t number) {
    transport *net = self->local->transport;
    status outcome = STATUS_OK;
    for (double started = clock_now(); outcome == STATUS_OK && !is_staged(self, number);) {
        outcome =
            net->post(net, false, self->completed, offsetof(side_signals, completed), SIDE_SLOTS);
        if (outcome == STATUS_OK)
            outcome = drain(self, 0);
        if (outcome == STATUS_OK && !is_staged(self, number))
            outcome = pause_unless_stalled(started);
    }
    /* Over shared memory, a remote read is a plain load, so it needs a fence. */
    atomic_thread_fence(memory_order_acquire);
    return outcome;
}

/* The server must not be asked to stage a block before all of the block has arrived. */
static status flush_and_request_staging(initiator *self, uint64_t number) {
    status outcome = complete_remotely(self);
    return outcome == STATUS_OK ? request_staging(self, number) : outcome;
}

/* Writes the blocks from `first` up to `end`. A staged server is asked to copy each block out of
 * its slot once the block has arrived, and a slot is reused only when that copy is complete. */
static status write_blocks(initiator *self, uint64_t first, uint64_t end) {
    side *local = self->local;
    size_t slots = side_slot_count(&local->config);
    status outcome = STATUS_OK;
    for (uint64_t number = first; outcome == STATUS_OK && number < end; number++) {
        outcome = drain(self, (local->pool ? slots : TRANSPORT_WINDOW) - 1);
        if (outcome == STATUS_OK && local->pool)
            outcome = side_stage(local, number);
        if (outcome == STATUS_OK && self->remote_is_staged && number > first)
            outcome = flush_and_request_staging(self, number - 1);
        if (outcome == STATUS_OK && self->remote_is_staged && number >= first + slots)
            outcome = await_staged(self, number - slots);
        if (outcome == STATUS_OK)
            outcome = post_block(self, number);
    }
    if (outcome != STATUS_OK || !self->remote_is_staged)
        return outcome == STATUS_OK ? complete_remotely(self) : outcome;
    outcome = flush_and_request_staging(self, end - 1);
    return outcome == STATUS_OK ? await_staged(self, end - 1) : outcome;
}

/* Handles a block that has arrived: asks the server to refill its slot, and copies it out of the
 * local pool. The server is never asked for a block beyond `end`, since that work would not be
 * timed. */
static status finish_read(initiator *self, uint64_t number, uint64_t end) {
    uint64_t successor = number + side_slot_count(&self->local->config);
    status outcome =
        self->remote_is_staged && successor < end ? request_staging(self, successor) : STATUS_OK;
    return outcome == STATUS_OK && self->local->pool ? side_stage(self->local, number) : outcome;
}

/* Reads the blocks from `first` up to `end`. A staged server is first asked to fill all its slots,
 * and each block is read only when its slot is ready. */
static status read_blocks(initiator *self, uint64_t first, uint64_t end) {
    size_t slots = side_slot_count(&self->local->config);
    bool staged = self->remote_is_staged || self->local->pool;
    uint64_t window = !staged ? TRANSPORT_WINDOW : slots > 1 ? 2 : 1;
    status outcome = STATUS_OK;
    for (uint64_t number = first;
         outcome == STATUS_OK && self->remote_is_staged && number < first + slots; number++)
        outcome = request_staging(self, number);
    for (uint64_t posted = first, arrived = first; outcome == STATUS_OK && arrived < end;) {
        if (posted < end && posted - arrived < window) {
            outcome = self->remote_is_staged ? await_staged(self, posted) : STATUS_OK;
            if (outcome == STATUS_OK)
                outcome = post_block(self, posted++);
        } else {
            outcome = drain(self, posted - arrived - 1);
            if (outcome == STATUS_OK)
                outcome = finish_read(self, arrived++, end);
        }
    }
    return outcome;
}

status initiator_run(initiator *self, uint64_t times) {
    uint64_t first = self->next;
    self->next += times * side_block_count(&self->local->config);
    return self->local->config.write ? write_blocks(self, first, self->next)
                                     : read_blocks(self, first, self->next);
}
