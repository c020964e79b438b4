/* One side of a UCX connection: a worker, one registered region and, on a client, the endpoint to
 * the server's. It lasts for one case, on one thread. */
#pragma once

#include "base/props.h"
#include "device/vendor.h"
#include "transfer/remote/route.h"

/* The most operations in flight. */
enum { TRANSPORT_WINDOW = 64 };

typedef struct transport transport;

struct transport {
    bool can_register[VENDOR_COUNT]; /* whose devices' memory can be registered and moved */

    /* Registers *memory. If that is NULL, UCX allocates host memory, which a peer on the same node
     * can then reach with no help from this process. */
    status (*map)(transport *self, void **memory, size_t bytes, vendor_id owner);
    /* Adds what a client needs to reach the region: worker, key and address. */
    status (*offer)(transport *self, json_t *body);
    /* With `same_host`, UCX is not asked to report the server's failure: shared memory cannot. */
    status (*connect)(transport *self, const json_t *offer, bool same_host, route *chosen);

    /* These two start an operation, for which the window has room. A write ends when its source
     * may be reused; a flush, when all earlier writes are complete at the far side. */
    status (*post)(transport *self, bool write, void *local, uint64_t remote_offset, size_t bytes);
    status (*flush)(transport *self);
    /* Forgets the operations that have ended, oldest first, and counts the rest. */
    status (*reap)(transport *self, size_t *in_flight);
    /* Lets UCX work, which some transports need on the server too. False if it had nothing to do.
     */
    bool (*progress)(transport *self);
    /* Never waits long, even with operations in flight. Frees it. */
    status (*close)(transport *self);
};

/* Opens the library alone, and gives its version and path, which the caller frees. */
MUST_CHECK status ucx_probe(char **description);
/* With `loopback`, UCX neither listens nor sends on any other network interface. */
MUST_CHECK status transport_open(bool loopback, transport **opened);
