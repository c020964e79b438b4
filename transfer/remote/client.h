/* The client's connection to a server. The cases of a run use it one after another. */
#pragma once

#include "transfer/remote/protocol/address.h"
#include "transfer/remote/protocol/peer.h"
#include "transfer/remote/protocol/token.h"

/* The creator sets `server` and `token`, and zeroes the rest. */
typedef struct client {
    address server;
    token token;

    socket_ends ends;
    bool must_wait; /* the server has another client */
    peer *peer;
    json_t *welcome; /* the server's host and library, once this client is served */
} client;

/* These two functions block, so they must run on a worker. */
MUST_CHECK status client_connect(client *self);
MUST_CHECK status client_await_turn(client *self);
/* Sends MESSAGE_BYE and closes the connection. It is safe at any stage of connecting. */
void client_close(client *self);

/* Sends a request and waits for the answer. It takes ownership of `body`. A refusal becomes an
 * error. If `answer` is not NULL, it receives the answer's body, which the caller then owns. */
MUST_CHECK status client_ask(client *self, message_kind request, json_t *body, json_t **answer);
