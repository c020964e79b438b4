/* Writes and checks patterns in a GPU's memory with kernels. Both functions wait for the stream. */
#pragma once

#include "device/device.h"
#include "transfer/pattern/value.h"

MUST_CHECK status cuda_pattern_fill(stream *queue, pattern_span span);
MUST_CHECK status cuda_pattern_check(stream *queue, pattern_span span, pattern_tally *tally);
