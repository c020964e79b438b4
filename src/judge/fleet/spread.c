#include "judge/fleet/spread.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

#define MAD_TO_DEVIATION 1.4826

static double deviation_of(const double *sorted, size_t count) {
    double median = stats_quantile(sorted, count, 0.5);
    double *distances = xresize(NULL, count, sizeof *distances);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(sorted[i] - median);
    double deviation = MAD_TO_DEVIATION * stats_median(distances, count);
    free(distances);
    return deviation;
}

double spread_noise_reach(size_t count) {
    return fmax(LEAST_NOISE_DEVIATIONS, sqrt(2 * log((double)count)));
}

/* Returns the index that best splits the rates into two clusters, by Otsu's method, or 0 if there
 * is none. The slow cluster must be too large to be mere outliers. Logarithms keep one absurd rate
 * from deciding the split. */
static size_t best_split(const double *sorted, size_t count) {
    double total = 0, below = 0, best = 0;
    for (size_t i = 0; i < count; i++)
        total += log(sorted[i]);
    size_t chosen = 0;
    for (size_t split = 1; split < count; split++) {
        below += log(sorted[split - 1]);
        double slow = (double)split, fast = (double)(count - split);
        double gap = (total - below) / fast - below / slow, score = slow * fast * gap * gap;
        if (split >= size_max(2, count / SLOW_CLUSTER_ONE_IN) && score > best) {
            best = score;
            chosen = split;
        }
    }
    return chosen;
}

spread spread_of(double *rates, size_t count, margins allowed) {
    spread self = {.median = stats_median(rates, count)};
    self.deviation = deviation_of(rates, count);
    /* In a group of two, the faster one is the reference, because a fault makes a device slower. */
    self.reference = count == 1 ? NAN : count == 2 ? rates[1] : self.median;
    double noise = count > 2 ? self.deviation : 0;

    size_t split = best_split(rates, count), fast = count - split;
    if (split) {
        self.slow_median = stats_quantile(rates, split, 0.5);
        self.fast_median = stats_quantile(rates + split, fast, 0.5);
        double fast_noise = deviation_of(rates + split, fast),
               gap = self.fast_median - self.slow_median;
        if (gap > allowed.warn * self.fast_median &&
            gap > CLUSTER_GAP * (deviation_of(rates, split) + fast_noise))
            self.slow_count = split;
        /* A few fast devices do not prove that all the rest are faulty. */
        if (self.slow_count && fast >= 2 && FAST_CLUSTER_ONE_IN * fast >= count) {
            self.reference = self.fast_median;
            noise = fast_noise;
        }
    }
    self.fail_below = self.reference * (1 - allowed.fail);
    self.warn_below =
        fmax(self.fail_below, fmin(self.reference * (1 - allowed.warn),
                                   self.reference - spread_noise_reach(count) * noise));
    return self;
}
