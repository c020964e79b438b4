/* Compares a burn's outputs with the reference on an NVIDIA GPU. */
#pragma once

#include "device/device.h"
#include "gemm/burn/ring_args.h"

/* Queues the comparison. `report` is in device memory. */
MUST_CHECK status cuda_ring_compare(stream *queue, const ring_span *span, ring_report *report);
