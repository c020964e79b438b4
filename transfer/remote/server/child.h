/* The server's handle on the child process that serves one client (see target.h). It starts
 * zeroed. */
#pragma once

#include "transfer/remote/server/target.h"

#include <sys/types.h>

typedef struct child {
    pid_t pid;
    channel *control; /* NULL while there is no process */
} child;

/* The new process closes the descriptors in `inherited`, because a socket stays open for as long as
 * any process holds it. */
MUST_CHECK status child_start(child *self, const target_limits *limits, bool loopback,
                              const int *inherited, size_t count);
/* Gives the child's next message, or MESSAGE_NONE. It fails if the child has given up, died or
 * fallen silent. */
MUST_CHECK status child_receive(child *self, message *received);
/* Closes the channel, gives the child a moment to clean up, and kills it if it has not ended. */
void child_stop(child *self);
