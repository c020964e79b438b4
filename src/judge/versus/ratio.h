/* Estimates how much faster one set of results is than another, with a 95% interval. All sums are
 * taken over the logarithms of the rates. It is a Student's t interval that adds up the spread
 * among devices, among hosts and among repeated runs, and is never narrower than the results' own
 * intervals allow. It is unknown if the files give neither a spread nor such intervals. */
#pragma once

#include <stddef.h>

typedef struct rate_sample {
    const char *device; /* tells the device from all others, on both sides */
    const char *run;    /* tells the run from the others of its side */
    double rate;
    double noise;   /* half the result's own 95% interval, as a share of the rate, or NaN */
    double timings; /* how many timed samples gave that interval, or 0 if that is unknown */
    double power_w; /* under load, or NaN */
} rate_sample;

/* One source of error in a mean: the variance of one draw, how many draws the mean has, and the
 * degrees of freedom of that variance. With no degree of freedom, the variance is unknown. */
typedef struct error_source {
    double variance, draws, freedom;
} error_source;

typedef struct device_mean {
    const char *device;
    const char *run; /* its first; the devices that share one are on one host */
    double log_rate;
} device_mean;

typedef struct rate_estimate {
    double rate;    /* the geometric mean of the devices, each of which counts once */
    double power_w; /* the median, or NaN */
    device_mean *devices;
    size_t device_count, result_count;
    size_t outlier_count; /* results that were left out, and are not counted above */
    error_source among_devices, among_hosts, among_runs, within_results;
} rate_estimate;

/* Reorders and overwrites the samples, of which there must be at least one. Their order does not
 * change the estimate, and a sample that is there twice counts once. */
rate_estimate rate_estimate_of(rate_sample *samples, size_t count);
void rate_estimate_clear(rate_estimate *self);

/* Returns half the width of the 95% interval of log(b / a), or NaN if a side's error is unknown. */
double ratio_margin(const rate_estimate *a, const rate_estimate *b);
