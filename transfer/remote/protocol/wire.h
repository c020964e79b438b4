/* Messages on a stream socket, without ever waiting long for the other end. An error reads well
 * after the other end's name: "closed the connection". */
#pragma once

#include "transfer/remote/protocol/message.h"

/* Each end beats this often. */
#define WIRE_BEAT_SECONDS 0.5
/* How long a client, and a server, may be silent. */
#define WIRE_CLIENT_SILENCE 4.0
#define WIRE_SERVER_SILENCE 10.0

typedef struct wire {
    int fd;
    double heard_at, spoke_at; /* the last whole message each way, or else the wire's creation */
    size_t held;
    unsigned char bytes[MESSAGE_MAX_BYTES];
} wire;

/* Takes over the socket. */
wire *wire_create(int fd);
void wire_destroy(wire *self); /* NULL is fine */

MUST_CHECK status wire_send(wire *self, message_kind kind, const json_t *body);
/* Sends a beat, if one is due. */
MUST_CHECK status wire_beat(wire *self);
/* Sends MESSAGE_DROP, if the other end still listens. */
void wire_send_drop(wire *self, const char *reason);

/* The next message that has arrived, beats aside, or MESSAGE_NONE. An error once the other end has
 * been silent for `patience` seconds. */
MUST_CHECK status wire_receive(wire *self, double patience, message *received);
/* Sleeps until bytes arrive, for a fraction of a beat at most. */
void wire_pause(const wire *self);
