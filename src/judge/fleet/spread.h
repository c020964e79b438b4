/* Finds what is normal among comparable rates, by statistics that outliers do not move. */
#pragma once

#include "record/run.h"

/* A rate warns or fails when it is this share under the reference, such as 0.05 and 0.10. */
typedef struct margins {
    double warn, fail;
} margins;

typedef struct spread {
    double median;
    /* This is the median absolute deviation, scaled to match a standard deviation. */
    double deviation;
    /* If the rates form two clusters, this is the size of the slower one. Otherwise it is 0. */
    size_t slow_count;
    double slow_median, fast_median;
    double reference; /* Members are compared with this rate. It is NaN for a group of one. */
    double warn_below, fail_below;
} spread;

/* Sorts the rates, of which there must be at least one. */
spread spread_of(double *rates, size_t count, margins allowed);
/* Returns how many deviations from the median noise alone can reach among `count` rates. */
double spread_noise_reach(size_t count);
