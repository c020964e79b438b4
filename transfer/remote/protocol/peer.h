/* A wire that a thread of its own keeps alive and watches. Transfers through shared memory go on
 * after the other process has died, so only this tells. When the other end is lost, the run is
 * stopped (stop_request) with the reason. */
#pragma once

#include "transfer/remote/protocol/channel.h"

typedef struct peer peer;

/* Takes over the wire, even on failure. `name` ("the server") starts each error, and is borrowed.
 */
MUST_CHECK status peer_start(channel *control, const char *name, double timeout, peer **started);
/* Stops watching, and gives the wire back for a last message. */
channel *peer_stop(peer *self);
/* In its place, where a hung thread may still use the peer and the process is about to end. */
void peer_abandon(peer *self);

/* Takes over the body, which may be NULL. */
MUST_CHECK status peer_send(peer *self, message_kind kind, json_t *body);
/* Whether peer_receive would return at once with a message. Cheap. */
bool peer_has_message(const peer *self);
/* Waits for as long as the other end lives and the run goes on. */
MUST_CHECK status peer_receive(peer *self, message *received);
