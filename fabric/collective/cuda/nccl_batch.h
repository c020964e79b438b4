/* Turns a batch of operations into calls of NCCL. */
#pragma once

#include "fabric/collective/cuda/nccl_library.h"
#include "fabric/collective/operation.h"

/* Queues the batch on a stream, for a communicator of `ranks` ranks. */
MUST_CHECK status nccl_batch_queue(const collective_batch *batch, nccl_comm comm, int ranks,
                                   CUstream stream);
