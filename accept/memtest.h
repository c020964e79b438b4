/* The `memtest` command's work: the memory test, and the GPUs' health. ECC corrects a wrong bit
 * before the test can see it, so only the counters show such a fault. */
#pragma once

#include "measure/context.h"

typedef struct memtest_request {
    int64_t bytes;       /* at least MEMTEST_UNIT_BYTES, or 0 to test a share of the free memory */
    double fill_percent; /* that share, or NaN for each device's default */
    double seconds;      /* passes are started until this time has passed */
} memtest_request;

MUST_CHECK status memtest_measure(measure_context *context, const memtest_request *asked);
