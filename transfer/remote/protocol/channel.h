/* A channel sends and receives messages on a stream socket, and never waits long for the other end.
 * The text of an error is written to follow the other end's name, as in "closed the connection". */
#pragma once

#include "transfer/remote/protocol/message.h"

/* Each end sends a heartbeat this often. */
#define CHANNEL_HEARTBEAT_SECONDS 0.5
/* A client and a server count as lost after this many seconds of silence. */
#define CHANNEL_CLIENT_TIMEOUT 4.0
#define CHANNEL_SERVER_TIMEOUT 10.0

typedef struct channel {
    int fd;
    /* These are the times of the last whole message in each direction, or of the channel's
     * creation. */
    double received_at, sent_at;
    size_t buffered;
    unsigned char bytes[MESSAGE_MAX_BYTES];
} channel;

/* Takes ownership of the socket. */
channel *channel_create(int fd);
void channel_destroy(channel *self); /* NULL is fine */

MUST_CHECK status channel_send(channel *self, message_kind kind, const json_t *body);
/* Sends a heartbeat if one is due. */
MUST_CHECK status channel_heartbeat(channel *self);
/* Sends MESSAGE_DROP, if the other end still listens. */
void channel_send_drop(channel *self, const char *reason);

/* Gives the next message that has arrived, other than a heartbeat, or MESSAGE_NONE. It fails once
 * the other end has been silent for `timeout` seconds. */
MUST_CHECK status channel_receive(channel *self, double timeout, message *received);
/* Sleeps until bytes arrive, but for much less than the time between heartbeats. */
void channel_pause(const channel *self);
