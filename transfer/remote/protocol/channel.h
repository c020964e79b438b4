/* Messages on a stream socket, without ever waiting long for the other end. An error reads well
 * after the other end's name: "closed the connection". */
#pragma once

#include "transfer/remote/protocol/message.h"

/* Each end beats this often. */
#define CHANNEL_HEARTBEAT_SECONDS 0.5
/* How long a client, and a server, may be silent. */
#define CHANNEL_CLIENT_TIMEOUT 4.0
#define CHANNEL_SERVER_TIMEOUT 10.0

typedef struct channel {
    int fd;
    double received_at, sent_at; /* the last whole message each way, or else the wire's creation */
    size_t buffered;
    unsigned char bytes[MESSAGE_MAX_BYTES];
} channel;

/* Takes over the socket. */
channel *channel_create(int fd);
void channel_destroy(channel *self); /* NULL is fine */

MUST_CHECK status channel_send(channel *self, message_kind kind, const json_t *body);
/* Sends a beat, if one is due. */
MUST_CHECK status channel_heartbeat(channel *self);
/* Sends MESSAGE_DROP, if the other end still listens. */
void channel_send_drop(channel *self, const char *reason);

/* The next message that has arrived, beats aside, or MESSAGE_NONE. An error once the other end has
 * been silent for `patience` seconds. */
MUST_CHECK status channel_receive(channel *self, double timeout, message *received);
/* Sleeps until bytes arrive, for a fraction of a beat at most. */
void channel_pause(const channel *self);
