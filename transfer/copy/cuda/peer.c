#include "transfer/copy/cuda/peer.h"

static status enable_access(device *from, device *to, bool *enabled) {
    int possible = 0;
    CUcontext target = NULL;
    status outcome = from->ops->attach(from);
    if (outcome == STATUS_OK)
        outcome = cuda_gpu_context(to, &target);
    if (outcome == STATUS_OK)
        outcome =
            CUDA_CALL(cuDeviceCanAccessPeer, &possible, cuda_gpu_handle(from), cuda_gpu_handle(to));
    *enabled = false;
    if (outcome != STATUS_OK || !possible)
        return outcome;
    CUresult code = cuda_driver.cuCtxEnablePeerAccess(target, 0);
    *enabled = code == CUDA_SUCCESS || code == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    if (*enabled || code == CUDA_ERROR_TOO_MANY_PEERS || code == CUDA_ERROR_PEER_ACCESS_UNSUPPORTED)
        return STATUS_OK;
    return cuda_check(code, "cuCtxEnablePeerAccess");
}

status cuda_peer_connect(device *one, device *other, bool *direct) {
    bool back = false, forth = false;
    status outcome = enable_access(other, one, &back);
    if (outcome == STATUS_OK)
        outcome = enable_access(one, other, &forth);
    *direct = back && forth;
    return outcome;
}

status cuda_peer_copy(stream *queue, device *target, void *to, const void *from, size_t bytes) {
    CUcontext source = NULL, destination = NULL;
    status outcome = cuda_gpu_context(queue->device, &source);
    if (outcome == STATUS_OK)
        outcome = cuda_gpu_context(target, &destination);
    if (outcome != STATUS_OK)
        return outcome;
    return CUDA_CALL(cuMemcpyPeerAsync, cuda_address(to), destination, cuda_address(from), source,
                     bytes, cuda_stream_handle(queue));
}

status cuda_stream_follow(stream *follower, stream *leader, CUevent event) {
    status outcome = leader->device->ops->attach(leader->device);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuEventRecord, event, cuda_stream_handle(leader));
    if (outcome == STATUS_OK)
        outcome = follower->device->ops->attach(follower->device);
    if (outcome == STATUS_OK)
        outcome = CUDA_CALL(cuStreamWaitEvent, cuda_stream_handle(follower), event, 0);
    return outcome;
}
