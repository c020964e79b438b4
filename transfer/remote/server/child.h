/* The server's handle on the process that serves a client. Starts zeroed. */
#pragma once

#include "transfer/remote/server/target.h"

#include <sys/types.h>

typedef struct child {
    pid_t pid;
    channel *control; /* NULL while there is no process */
} child;

/* The new process closes `unwanted`: a socket stays open for as long as anyone holds it. */
MUST_CHECK status child_start(child *self, const target_limits *limits, bool loopback,
                              const int *inherited, size_t count);
/* Its next message, or MESSAGE_NONE. An error if it has given up, died or fallen silent. */
MUST_CHECK status child_receive(child *self, message *received);
/* Gives it a moment to clean up, then kills it. */
void child_stop(child *self);
