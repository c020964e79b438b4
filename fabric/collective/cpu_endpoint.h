/* The endpoint of a shard on the CPU, shared by the collectives that differ only in how they sum.
 * Overlapped sums run on a second thread. */
#pragma once

#include "fabric/collective/collective.h"

/* Blocks until the sum is whole. Its waits end when the status table raises its alarm. */
typedef status host_sum(const endpoint *own, void *data, size_t count);

MUST_CHECK status cpu_endpoint_open(const endpoint *form, host_sum *sum, endpoint **opened);
status cpu_endpoint_connect(endpoint *self);
status cpu_endpoint_begin(endpoint *self);
status cpu_endpoint_sum(endpoint *self, void *data, size_t count);
status cpu_endpoint_end(endpoint *self);
status cpu_endpoint_wait(endpoint *self, iteration_times *newest);
status cpu_endpoint_close(endpoint *self);
