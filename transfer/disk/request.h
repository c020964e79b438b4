/* Carries out the `disk` command, which moves blocks between a disk and each device. */
#pragma once

#include "measure/context.h"

#define OPTION_DISK_NUM_LAYERS "num-layers"
#define OPTION_DISK_INNER_DIM "inner-dim"
#define OPTION_DISK_BLOCK_SIZE "block-size"
#define OPTION_DISK_NUM_BLOCKS "num-blocks"
#define OPTION_DISK_BLOCKS_PER_BATCH "blocks-per-batch"
#define OPTION_DISK_IO "io"

typedef struct disk_sweep_request {
    /* This object has a list of values for `op` and for each option above, of which `io` is
     * optional. Other names are ignored. Every combination of the values is a case. */
    const json_t *axes;
    const char *folder; /* it must outlive a worker that hangs on it */
    int64_t bounce_blocks;
} disk_sweep_request;

/* Call it before any other thread has started. */
MUST_CHECK status disk_measure(measure_context *context, const disk_sweep_request *asked);
