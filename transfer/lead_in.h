/* A lead-in is a short, untimed kernel that keeps a GPU busy while timed work is queued behind it.
 * The latency of the first launch is then not measured, which matters in a short batch. */
#pragma once

#include "device/device.h"

/* Queues a lead-in on the stream. On the CPU it does nothing. */
MUST_CHECK status lead_in_queue(stream *queue);
