/* The process that serves one client. UCX and the GPU's driver live only here, so whatever becomes
 * of them, the server that started it goes on. It talks to that server alone. */
#pragma once

#include "transfer/remote/protocol/channel.h"

typedef struct target_limits {
    const json_t *device_names; /* as for inventory_select; the first GPU among them is offered */
    int64_t max_bytes;          /* of one request */
} target_limits;

/* Says MESSAGE_WELCOME, then answers requests until the wire closes. Ends the process. */
_Noreturn void target_run(channel *control, const target_limits *limits, bool loopback);
