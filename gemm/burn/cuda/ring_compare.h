/* The comparison of a burn's outputs on a GPU. */
#pragma once

#include "device/device.h"
#include "gemm/burn/ring_args.h"

/* Queues it. `report` is in device memory. */
MUST_CHECK status cuda_ring_compare(stream *queue, const ring_span *span, ring_report *report);
