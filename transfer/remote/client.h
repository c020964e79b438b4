/* A connection to a server, which the cases of a run share, one at a time. */
#pragma once

#include "transfer/remote/protocol/address.h"
#include "transfer/remote/protocol/peer.h"
#include "transfer/remote/protocol/token.h"

/* The creator sets the first two, and zeroes the rest. */
typedef struct client {
    address server;
    token token;

    socket_ends ends;
    bool must_wait; /* the server has another client */
    peer *peer;
    json_t *welcome; /* the server's host and library, once the turn has come */
} client;

/* These two block, so they belong on a worker. */
MUST_CHECK status client_connect(client *self);
MUST_CHECK status client_await_turn(client *self);
/* Says goodbye. Fine at any stage. */
void client_close(client *self);

/* Sends a request, taking over its body, and waits for the answer. A refusal becomes an error. If
 * `answer` is not NULL, it gets the answer's body, which is then the caller's. */
MUST_CHECK status client_ask(client *self, message_kind request, json_t *body, json_t **answer);
