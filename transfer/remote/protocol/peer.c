#include "transfer/remote/protocol/peer.h"

#include "record/keys.h"
#include "thread/gate.h"
#include "thread/lock.h"
#include "thread/stop.h"
#include "thread/thread.h"
#include "thread/watchdog.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A wait for a message checks this often whether the run is to stop. */
#define TICK_SECONDS 0.02

struct peer {
    const char *name;
    double timeout;
    pthread_t thread;
    atomic_bool stopping, has_message;
    gate arrived;

    pthread_mutex_t lock; /* guards the members below */
    channel *control;
    message inbox; /* the two ends take turns, so one message is enough */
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

static status poll_channel(peer *self) {
    for (;;) {
        message received = {0};
        status outcome = channel_receive(self->control, self->timeout, &received);
        if (outcome != STATUS_OK)
            return outcome;
        if (received.kind == MESSAGE_NONE)
            return channel_heartbeat(self->control);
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
        outcome = poll_channel(self);
        lock_drop(&self->lock);
        if (outcome == STATUS_OK)
            channel_pause(self->control);
    }
    if (!self->stopping) {
        error_set("%s %s", self->name, error_text());
        stop_request(error_text());
    }
    return NULL;
}

static channel *peer_destroy(peer *self) {
    channel *control = self->control;
    message_clear(&self->inbox);
    require_zero(pthread_mutex_destroy(&self->lock), "pthread_mutex_destroy");
    free(self);
    return control;
}

status peer_start(channel *control, const char *name, double timeout, peer **started) {
    peer *self = xcalloc(1, sizeof *self);
    self->name = name;
    self->timeout = timeout;
    self->control = control;
    require_zero(pthread_mutex_init(&self->lock, NULL), "pthread_mutex_init");
    status outcome = thread_start(&self->thread, name, watch, self);
    if (outcome != STATUS_OK) {
        channel_destroy(peer_destroy(self));
        return outcome;
    }
    *started = self;
    return STATUS_OK;
}

channel *peer_stop(peer *self) {
    self->stopping = true;
    thread_join(self->thread);
    return peer_destroy(self);
}

void peer_abandon(peer *self) {
    thread_detach(self->thread);
}

status peer_send(peer *self, message_kind kind, json_t *body) {
    lock_take(&self->lock);
    status outcome = channel_send(self->control, kind, body);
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
