/* A peer is the process at the other end of a channel. A thread sends it heartbeats and watches for
 * its silence. Transfers through shared memory continue after the other process has died, so this
 * is the only way to notice. When the peer is lost, the thread stops the run with stop_request and
 * gives the reason. */
#pragma once

#include "transfer/remote/protocol/channel.h"

typedef struct peer peer;

/* Takes ownership of the channel, even on failure. Each error begins with `name`, such as "the
 * server", which must outlive the peer. The peer counts as lost after `timeout` seconds of
 * silence. */
MUST_CHECK status peer_start(channel *control, const char *name, double timeout, peer **started);
/* Stops the thread, frees the peer, and returns the channel so that a last message can be sent. */
channel *peer_stop(peer *self);
/* Call this instead of peer_stop if a hung thread may still use the peer and the process is about
 * to end. */
void peer_abandon(peer *self);

/* Takes ownership of the body, which may be NULL. */
MUST_CHECK status peer_send(peer *self, message_kind kind, json_t *body);
/* Tells whether peer_receive would return a message at once. It is cheap enough for a polling
 * loop. */
bool peer_has_message(const peer *self);
/* Waits for a message, for as long as the peer is alive and the run has not been stopped. */
MUST_CHECK status peer_receive(peer *self, message *received);
