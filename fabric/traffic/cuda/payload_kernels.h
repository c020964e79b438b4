/* Queues the kernels that write and check the data of collectives in a GPU's memory. */
#pragma once

#include "device/device.h"
#include "fabric/traffic/payload_value.h"

MUST_CHECK status cuda_payload_write(stream *queue, payload_span span);
/* `tally` is in the GPU's memory, and starts zeroed. */
MUST_CHECK status cuda_payload_check(stream *queue, payload_span span, payload_tally *tally);
