/* The port of a shard on the CPU, shared by the collectives that differ only in how they sum.
 * Overlapped sums run on a second thread. */
#pragma once

#include "fabric/collective/collective.h"

/* Blocks until the sum is whole. Its waits end when the roll raises its alarm. */
typedef status host_sum(const port *own, void *data, size_t count);

MUST_CHECK status host_port_open(const port *form, host_sum *sum, port **opened);
status host_port_connect(port *self);
status host_port_begin(port *self);
status host_port_sum(port *self, void *data, size_t count);
status host_port_end(port *self);
status host_port_wait(port *self, lap *newest);
status host_port_close(port *self);
