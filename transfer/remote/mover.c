#include "transfer/remote/mover.h"

#include "base/clock.h"
#include "thread/backoff.h"
#include "thread/watchdog.h"

/* The server may be alive while UCX's own connection is cut, as by a firewall. */
#define STALL_SECONDS 15.0
#define POLLS_BETWEEN_CHECKS 16

/* After this much spinning, a nap adds nothing to the time that could be seen. */
static const backoff pace = {.spin_seconds = 0.2, .longest_nap = 2e-4};

/* Between polls that have found nothing new `since` then. */
static status stand_by(double since) {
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
static status drain(mover *self, size_t keep) {
    transport *net = self->near->transport;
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
        outcome = stand_by(idle_since);
        if (outcome != STATUS_OK)
            return outcome;
    }
}

static status complete_at_far_side(mover *self) {
    transport *net = self->near->transport;
    status outcome = drain(self, TRANSPORT_WINDOW - 1);
    if (outcome == STATUS_OK)
        outcome = net->flush(net);
    return outcome == STATUS_OK ? drain(self, 0) : outcome;
}

static status post_block(mover *self, uint64_t number) {
    const side *near = self->near;
    char *region = near->pool ? near->pool : near->buffer;
    watchdog_beat();
    status outcome = watchdog_check();
    if (outcome != STATUS_OK)
        return outcome;
    return near->transport->post(
        near->transport, near->job.write, region + job_offset(&near->job, near->pool, number),
        job_offset(&near->job, self->far_is_staged, number), job_block_bytes(&near->job, number));
}

static status ask_to_stage(mover *self, uint64_t number) {
    transport *net = self->near->transport;
    size_t slot = number % job_slots(&self->near->job);
    self->asked[slot] = job_tag(&self->near->job, number);
    return net->post(net, true, &self->asked[slot], offsetof(side_signals, asked) + slot, 1);
}

static bool is_staged(const mover *self, uint64_t number) {
    const side_job *job = &self->near->job;
    return self->served[number % job_slots(job)] == job_tag(job, number);
}

static status await_staged(mover *self, uint64_t number) {
    transport *net = self->near->transport;
    status outcome = STATUS_OK;
    for (double started = clock_now(); outcome == STATUS_OK && !is_staged(self, number);) {
        outcome = net->post(net, false, self->served, offsetof(side_signals, served), SIDE_SLOTS);
        if (outcome == STATUS_OK)
            outcome = drain(self, 0);
        if (outcome == STATUS_OK && !is_staged(self, number))
            outcome = stand_by(started);
    }
    atomic_thread_fence(memory_order_acquire); /* through shared memory, a read is a plain load */
    return outcome;
}

/* The server must not hear of a block before all of it has arrived. */
static status hand_over(mover *self, uint64_t number) {
    status outcome = complete_at_far_side(self);
    return outcome == STATUS_OK ? ask_to_stage(self, number) : outcome;
}

static status write_blocks(mover *self, uint64_t first, uint64_t end) {
    side *near = self->near;
    size_t slots = job_slots(&near->job);
    status outcome = STATUS_OK;
    for (uint64_t number = first; outcome == STATUS_OK && number < end; number++) {
        outcome = drain(self, (near->pool ? slots : TRANSPORT_WINDOW) - 1);
        if (outcome == STATUS_OK && near->pool)
            outcome = side_stage(near, number);
        if (outcome == STATUS_OK && self->far_is_staged && number > first)
            outcome = hand_over(self, number - 1);
        if (outcome == STATUS_OK && self->far_is_staged && number >= first + slots)
            outcome = await_staged(self, number - slots);
        if (outcome == STATUS_OK)
            outcome = post_block(self, number);
    }
    if (outcome != STATUS_OK || !self->far_is_staged)
        return outcome == STATUS_OK ? complete_at_far_side(self) : outcome;
    outcome = hand_over(self, end - 1);
    return outcome == STATUS_OK ? await_staged(self, end - 1) : outcome;
}

/* For a block that has arrived. The server is never asked beyond `end`: it would work ahead,
 * untimed. */
static status finish_read(mover *self, uint64_t number, uint64_t end) {
    uint64_t successor = number + job_slots(&self->near->job);
    status outcome =
        self->far_is_staged && successor < end ? ask_to_stage(self, successor) : STATUS_OK;
    return outcome == STATUS_OK && self->near->pool ? side_stage(self->near, number) : outcome;
}

static status read_blocks(mover *self, uint64_t first, uint64_t end) {
    size_t slots = job_slots(&self->near->job);
    bool staged = self->far_is_staged || self->near->pool;
    uint64_t window = !staged ? TRANSPORT_WINDOW : slots > 1 ? 2 : 1;
    status outcome = STATUS_OK;
    for (uint64_t number = first;
         outcome == STATUS_OK && self->far_is_staged && number < first + slots; number++)
        outcome = ask_to_stage(self, number);
    for (uint64_t posted = first, arrived = first; outcome == STATUS_OK && arrived < end;) {
        if (posted < end && posted - arrived < window) {
            outcome = self->far_is_staged ? await_staged(self, posted) : STATUS_OK;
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

status mover_run(mover *self, uint64_t times) {
    uint64_t first = self->next;
    self->next += times * job_blocks(&self->near->job);
    return self->near->job.write ? write_blocks(self, first, self->next)
                                 : read_blocks(self, first, self->next);
}
