#include "transfer/remote/protocol/peer.h"

#include "record/keys.h"
#include "thread/gate.h"
#include "thread/lock.h"
#include "thread/stop.h"
#include "thread/thread.h"
#include "thread/watchdog.h"

#include <stdatomic.h>
#include <stdlib.h>

#define TICK_SECONDS 0.02 /* how often a wait for a message looks whether the run is to stop */

struct peer {
    const char *name;
    double patience;
    pthread_t thread;
    atomic_bool stopping, has_message;
    gate arrived;

    pthread_mutex_t lock; /* of the rest */
    wire *line;
    message inbox; /* the two ends take turns, so one place is enough */
};

static status deliver(peer *self, message *received) {
    if (received->kind == MESSAGE_DROP)
        return fail(STATUS_FAILED, "gave up: %s", props_text(received->body, KEY_REASON));
    if (self->has_message)
        return fail(STATUS_FAILED, "spoke out of turn");
    self->inbox = *received;
    *received = (message){0};
    self->has_message = true;
    gate_open(&self->arrived);
    return STATUS_OK;
}

static status attend(peer *self) {
    for (;;) {
        message received = {0};
        status outcome = wire_receive(self->line, self->patience, &received);
        if (outcome != STATUS_OK)
            return outcome;
        if (received.kind == MESSAGE_NONE)
            return wire_beat(self->line);
        outcome = deliver(self, &received);
        message_clear(&received);
        if (outcome != STATUS_OK)
            return outcome;
    }
}

static void *watch(void *argument) {
    peer *self = argument;
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && !self->stopping) {
        lock_take(&self->lock);
        outcome = attend(self);
        lock_drop(&self->lock);
        if (outcome == STATUS_OK)
            wire_pause(self->line);
    }
    if (!self->stopping) {
        error_set("%s %s", self->name, error_text());
        stop_request(error_text());
    }
    return NULL;
}

static wire *peer_destroy(peer *self) {
    wire *line = self->line;
    message_clear(&self->inbox);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
    return line;
}

status peer_start(wire *line, const char *name, double patience, peer **started) {
    peer *self = xcalloc(1, sizeof *self);
    self->name = name;
    self->patience = patience;
    self->line = line;
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    status outcome = thread_start(&self->thread, name, watch, self);
    if (outcome != STATUS_OK) {
        wire_destroy(peer_destroy(self));
        return outcome;
    }
    *started = self;
    return STATUS_OK;
}

wire *peer_stop(peer *self) {
    self->stopping = true;
    thread_join(self->thread);
    return peer_destroy(self);
}

void peer_abandon(peer *self) {
    thread_detach(self->thread);
}

status peer_send(peer *self, message_kind kind, json_t *body) {
    lock_take(&self->lock);
    status outcome = wire_send(self->line, kind, body);
    lock_drop(&self->lock);
    json_decref(body);
    return outcome == STATUS_OK ? outcome : fail(outcome, "%s %s", self->name, error_text());
}

bool peer_has_message(const peer *self) {
    return self->has_message;
}

status peer_receive(peer *self, message *received) {
    status outcome = STATUS_OK;
    lock_take(&self->lock);
    while (!self->has_message && (outcome = watchdog_check()) == STATUS_OK) {
        unsigned seen = gate_round(&self->arrived);
        lock_drop(&self->lock);
        gate_sleep(&self->arrived, seen, TICK_SECONDS);
        lock_take(&self->lock);
        watchdog_beat();
    }
    if (outcome == STATUS_OK) {
        *received = self->inbox;
        self->inbox = (message){0};
        self->has_message = false;
    }
    lock_drop(&self->lock);
    return outcome;
}
