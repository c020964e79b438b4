/* Carries out the `disk` command, which moves blocks between a disk and each device. */
#pragma once

#include "measure/context.h"

typedef struct disk_sweep_request {
    /* This object has a list of values for each of num-layers, inner-dim, block-size, num-blocks,
     * blocks-per-batch, op and, optionally, io. Other names are ignored. Every combination of the
     * values is a case. */
    const json_t *axes;
    const char *folder; /* it must outlive a worker that hangs on it */
    int64_t bounce_blocks;
} disk_sweep_request;

/* Call it before any other thread has started. */
MUST_CHECK status disk_measure(measure_context *context, const disk_sweep_request *asked);
