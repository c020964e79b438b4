/* Implements the device operations for an NVIDIA GPU, and gives access to the driver's handles.
 * Only primary contexts are used, because cuBLAS and NCCL expect them. Each is retained on first
 * use and kept until the process ends. */
#pragma once

#include "device/cuda/driver.h"
#include "device/device.h"

/* Returns a device whose properties are not filled in yet. With `blocking_sync`, a thread sleeps
 * while it waits for a timer. By default the driver spins. */
device *cuda_gpu_create(CUdevice handle, bool blocking_sync);

CUdevice cuda_gpu_handle(const device *gpu);
/* Gives the GPU's context, from any thread, without making it current. The `attach` operation does
 * that. A thread that serves several GPUs must attach to each before it allocates, opens a stream
 * or queues work there. */
MUST_CHECK status cuda_gpu_context(device *gpu, CUcontext *context);
/* Fails unless the calling thread is attached to this GPU. */
MUST_CHECK status cuda_gpu_check_attached(device *gpu);

/* Streams are non-blocking: they do not synchronise with the default stream. */
CUstream cuda_stream_handle(const stream *queue);
