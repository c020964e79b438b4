/* What copies between two GPUs, or two streams, need from CUDA. */
#pragma once

#include "device/cuda/gpu.h"

/* Lets each GPU reach the other's memory, where the hardware allows. Unless `direct`, the driver
 * will stage their copies through the host. It leaves the thread attached to `one`. */
MUST_CHECK status cuda_peer_connect(device *one, device *other, bool *direct);
/* Queues a copy from the stream's GPU to another. */
MUST_CHECK status cuda_peer_copy(stream *queue, device *target, void *to, const void *from,
                                 size_t bytes);

/* Holds back what `follower` is given from now on until the work now in `leader` is done. `event`
 * is of the leader's GPU. It leaves the thread attached to the follower's. */
MUST_CHECK status cuda_stream_follow(stream *follower, stream *leader, CUevent event);
