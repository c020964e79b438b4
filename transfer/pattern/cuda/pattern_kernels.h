/* Writes and checks patterns in a GPU's memory with kernels. Both functions wait for the stream. */
#pragma once

#include "device/device.h"
#include "transfer/pattern/value.h"

MUST_CHECK status cuda_pattern_fill(stream *queue, pattern_span span);
/* `sum` is room for a tally in the GPU's memory. The result is left in `pinned`. */
MUST_CHECK status cuda_pattern_check(stream *queue, pattern_span span, void *sum,
                                     pattern_tally *pinned);
