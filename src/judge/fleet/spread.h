/* Finds what is normal among comparable rates, by statistics that outliers do not move. */
#pragma once

#include "judge/fleet/clusters.h"
#include "record/run.h"

/* A rate warns or fails when it is this share under the reference, such as 0.05 and 0.10. */
typedef struct margins {
    double warn, fail;
    /* The user chose these. No smaller drift warns then, and no spread excuses a failure. */
    bool is_warn_given, is_fail_given;
} margins;

typedef struct spread {
    double median;
    /* This is the median absolute deviation, scaled to match a standard deviation. */
    double deviation;
    double reference;  /* Members are compared with this rate. It is NaN for a group of one. */
    const char *basis; /* names the reference */
    double warn_below, fail_below;
    /* A slow tail puts this under `fail_below`. It is for a device whose other results are sound.
     */
    double one_case_fails_below;
    /* If the slowest member passes although it is far under the fastest, these are their rates.
     * Otherwise they are 0. */
    double wide_from, wide_to;
} spread;

/* Sorts the rates, of which there must be at least one. `noise` is the deviation that their own
 * samples show, as a share. `notable` gets the clusters to tell of, which leave out slow outliers.
 */
spread spread_of(double *rates, size_t count, double noise, margins allowed, cluster_list *notable);
/* Returns how many deviations the lowest of `count` normal values passes with the given chance. */
double spread_rare_reach(size_t count, double chance);
/* Returns the share that a rate must lose to fail, if the spread reaches the share `reach` and the
 * samples' own noise reaches `noise_reach` in the logarithm. */
double spread_failing_loss(margins allowed, double reach, double noise_reach);
