/* Times a span of work on a stream. No other file starts or stops a stream's timer. */
#pragma once

#include "device/device.h"

typedef enum timing_clock {
    BY_DEVICE, /* the stream's timer, which leaves out the work that was queued before */
    BY_HOST,   /* from when the stream is idle until a wait for it returns */
} timing_clock;

/* Queues or does the work that is to be timed. */
typedef status timed_work(void *argument);

/* Returns when the work has finished. `seconds` means nothing after a failure. */
MUST_CHECK status stream_time(stream *queue, timing_clock source, timed_work *work, void *argument,
                              double *seconds);
