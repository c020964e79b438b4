/* What collectives, sends and receives share: their clocks, their links and their faults. */
#pragma once

#include "nccl/communicator.h"

#include <stddef.h>

#define LATENCY_SECONDS 1e-6

size_t operation_input_bytes(const collective *self);
size_t operation_output_bytes(const collective *self);
/* Queues a task after the communicator's earlier ones, whatever their streams. */
void operation_submit(ncclComm_t own, queue *on, const task *work);

/* Counts the operation, and says whether the rank takes part, or else hangs in it. */
bool operation_begin(ncclComm_t own, bool leaves_host);
/* Seconds from the moment that all ranks share until this rank arrives: see the clocks in gpu.h. */
double operation_lag(ncclComm_t own, const task *work, const queue *on);
/* Ends the operation `seconds` after a start that lags by `lag`. */
void operation_end(ncclComm_t own, const task *work, queue *on, double lag, double seconds);
/* Nobody may be waiting on the other ranks of this process, so their work is done from here. With
 * `late_only`, it leaves alone those that have arrived at this rank's collective. */
void operation_advance_neighbours(ncclComm_t own, bool late_only);

bool operation_leaves_host(ncclComm_t own, int peer);
double operation_bytes_per_second(ncclComm_t own, bool leaves_host);
/* Copies what a rank sends to where its peers read it, with any fault of the sender's. Returns
 * whether it was corrupted. It has `blocks` equal parts, and a fault touches each. */
bool operation_send(const collective *self, void *window, int blocks, bool leaves_host);
/* Writes an operation's output, with any fault of the receiver's. */
void operation_deliver(const collective *self, const void *data);

/* These queue one collective, and the sends and receives of one group. */
void collective_submit(collective *asked);
void exchange_submit(const collective *asked, int count);
