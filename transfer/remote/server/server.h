/* The server: it admits clients, queues them, and relays between each in turn and a process of its
 * own (target.h). It forks, so it runs before the process has any other thread. */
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

/* Whether a client could be served: UCX loads, and the devices are there. */
MUST_CHECK status server_check(const server_options *options);
/* Until the run is stopped. With `once`, until one admitted client has left: an error unless it
 * said goodbye. */
MUST_CHECK status server_run(const server_options *options);
