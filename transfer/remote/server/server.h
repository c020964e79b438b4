/* The server admits clients, queues them, and serves one at a time. For each, it starts a child
 * process (see target.h) and relays messages between the two. Since it forks, it must run while the
 * process has no other thread. */
#pragma once

#include "transfer/remote/protocol/token.h"
#include "transfer/remote/server/target.h"

typedef struct server_options {
    int listener;
    token token; /* if there is one, every client must show it */
    target_limits limits;
    bool once;
    void (*log)(const char *format, ...) PRINTF_LIKE(1, 2);
} server_options;

/* Checks that a client could be served: UCX must load, and the devices must exist. */
MUST_CHECK status server_check(const server_options *options);
/* Serves clients until the run is stopped. With `once`, it returns when the first client that it
 * served has left, and fails unless that client said goodbye. */
MUST_CHECK status server_run(const server_options *options);
