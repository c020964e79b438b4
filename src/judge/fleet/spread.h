/* What is normal among like rates, by statistics that outliers do not move. */
#pragma once

#include "record/run.h"

/* Shares of the reference, such as 0.05 and 0.10. */
typedef struct thresholds {
    double warn, fail;
} thresholds;

typedef struct spread {
    double median;
    double deviation;  /* from the median absolute deviation, scaled as a standard deviation */
    size_t slow_count; /* with two clusters, the size of the slower; else 0 */
    double slow_median, fast_median;
    double reference; /* what a member is held against; NaN for a group of one */
    double warn_below, fail_below;
} spread;

/* Sorts the rates; there is at least one. */
spread spread_of(double *rates, size_t count, thresholds limits);
/* How many deviations from the median noise alone can reach among this many. */
double spread_noise_reach(size_t count);
