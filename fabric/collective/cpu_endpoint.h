/* The endpoint of a rank on the CPU. MPI and the threads of one process share it, since they differ
 * only in how they sum. Overlapped collectives run on a second thread. */
#pragma once

#include "fabric/collective/collective.h"

/* Blocks until the sum is complete, or until the status table raises its alarm. */
typedef status blocking_all_reduce(const endpoint *own, collective_buffer buffer);
/* Blocks until the batch is complete. */
typedef status blocking_batch(const endpoint *own, const collective_batch *batch);

MUST_CHECK status cpu_endpoint_open(const endpoint *form, blocking_all_reduce *all_reduce,
                                    endpoint **opened);
status cpu_endpoint_begin(endpoint *self);
status cpu_endpoint_all_reduce(endpoint *self, collective_buffer buffer);
status cpu_endpoint_end(endpoint *self);
status cpu_endpoint_wait(endpoint *self, iteration_times *newest);
status cpu_endpoint_time(const endpoint *self, blocking_batch *run, const collective_batch *meeting,
                         const collective_batch *batch, double *seconds);
status cpu_endpoint_close(endpoint *self);
