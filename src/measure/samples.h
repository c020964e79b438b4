/* The times of a case's samples, in constant memory. The mean, least and greatest are of every
 * sample; past 65,536 samples the order statistics are of an evenly spaced subset. */
#pragma once

#include "record/result.h"

/* Starts zeroed. */
typedef struct samples {
    double *kept; /* the seconds per iteration of each sample */
    size_t kept_count;
    int thinning; /* one sample in 2^this is kept */
    int64_t count, iterations;
    double seconds, least, greatest;
} samples;

void samples_add(samples *self, int64_t iterations, double seconds);
/* Writes the counts, the seconds and the rate. */
void samples_summarise(const samples *self, result *into);
void samples_clear(samples *self);
