/* The target is the child process whose memory one client reads and writes. Only this process loads
 * UCX and the GPU's driver, so the server survives if they crash or hang. It exchanges messages
 * only with the server. */
#pragma once

#include "transfer/remote/protocol/channel.h"

typedef struct target_limits {
    const json_t *device_names; /* as for inventory_select; the first GPU among them is offered */
    int64_t max_bytes;          /* of one request */
} target_limits;

/* Sends MESSAGE_WELCOME, answers requests until the channel closes, and then ends the process. */
_Noreturn void target_run(channel *control, const target_limits *limits, bool loopback);
