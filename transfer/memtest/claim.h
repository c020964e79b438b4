/* Decides how much memory to test, and takes it a chunk at a time. */
#pragma once

#include "measure/benchmark.h"
#include "transfer/memtest/region.h"

/* These are the shares of the free memory that are tested by default. A host's free memory includes
 * its page cache, and its other processes go on growing, so more of it is left. */
#define CLAIM_GPU_PERCENT 90.0
#define CLAIM_HOST_PERCENT 80.0

typedef struct claim_request {
    uint64_t bytes;      /* exactly this many, if it is not 0 */
    double fill_percent; /* otherwise this share of the free memory; NaN for the default */
    double most_seconds; /* with a share, a pass must end within this time of the case's start */
} claim_request;

double claim_default_percent(const device *target);
/* Gives STATUS_TOO_LARGE unless `bytes` fit on the device, and leave the host its reserve. */
MUST_CHECK status claim_check_size(device *target, double bytes);
/* Fills an empty region, and writes pass_resting_data to all of it. Gives the bytes that were free
 * before. */
MUST_CHECK status claim_memory(trial *subject, claim_request asked, region *memory,
                               uint64_t *free_bytes);
