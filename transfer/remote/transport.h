/* A transport is one side of a UCX connection. It has a UCX worker, one registered region of memory
 * and, on a client, an endpoint that leads to the server. It lasts for one case, and only one
 * thread uses it. */
#pragma once

#include "base/props.h"
#include "device/vendor.h"
#include "transfer/remote/route.h"

/* At most this many operations are in flight. */
enum { TRANSPORT_WINDOW = 64 };

typedef struct transport transport;

struct transport {
    bool can_register[VENDOR_COUNT]; /* whether UCX can register and move a vendor's memory */

    /* Registers *memory. If that is NULL, UCX allocates host memory, which a peer on the same node
     * can then reach with no help from this process. */
    status (*map)(transport *self, void **memory, size_t bytes, vendor_id owner);
    /* Adds to `body` what a client needs to reach the region: the worker's address, the remote key
     * and the region's address. */
    status (*offer)(transport *self, json_t *body);
    /* Connects to the server's region. With `same_host`, UCX is not asked to report the server's
     * failure, because its shared-memory transports cannot do that. */
    status (*connect)(transport *self, const json_t *offer, bool same_host, route *chosen);

    /* These two start an operation, and may be called only while fewer than TRANSPORT_WINDOW are in
     * flight. A write ends when its source may be reused. A flush ends when all earlier writes are
     * complete at the remote side. */
    status (*post)(transport *self, bool write, void *local, uint64_t remote_offset, size_t bytes);
    status (*flush)(transport *self);
    /* Frees the operations that have ended, oldest first, and counts those that remain. */
    status (*reap)(transport *self, size_t *in_flight);
    /* Lets UCX make progress, which some transports also need on the server. Returns false if UCX
     * had nothing to do. */
    bool (*progress)(transport *self);
    /* Closes and frees the transport. It never waits long, even with operations in flight. */
    status (*close)(transport *self);
};

/* Loads the library without opening a transport. The description has its version and path, and the
 * caller frees it. */
MUST_CHECK status ucx_probe(char **description);
/* With `loopback`, UCX neither listens nor sends on any other network interface. */
MUST_CHECK status transport_open(bool loopback, transport **opened);
