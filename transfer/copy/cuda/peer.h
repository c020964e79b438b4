/* The CUDA calls for copies that involve two GPUs or two streams. */
#pragma once

#include "device/cuda/gpu.h"

/* Lets each GPU access the other's memory, where the hardware allows it. If `direct` is false
 * afterwards, the driver will stage their copies through the host. The thread is left attached to
 * `one`. */
MUST_CHECK status cuda_peer_connect(device *one, device *other, bool *direct);
/* Queues a copy from the stream's GPU to another. */
MUST_CHECK status cuda_peer_copy(stream *queue, device *target, void *to, const void *from,
                                 size_t bytes);

/* Makes the work that is queued on `follower` from now on wait for the work that is already queued
 * on `leader`. `event` belongs to the leader's GPU. The thread is left attached to the follower's
 * GPU. */
MUST_CHECK status cuda_stream_follow(stream *follower, stream *leader, CUevent event);
