#include "base/stats.h"

#include <math.h>
#include <stdlib.h>

static int compare(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

size_t stats_copy_known(const double *values, size_t count, double *known) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[kept++] = values[i];
    return kept;
}

void stats_sort(double *values, size_t count) {
    if (count > 1)
        qsort(values, count, sizeof *values, compare);
}

double stats_median(double *values, size_t count) {
    stats_sort(values, count);
    return stats_quantile(values, count, 0.5);
}

double stats_quantile(const double *sorted, size_t count, double fraction) {
    if (count == 0)
        return NAN;
    double place = fraction * (double)(count - 1);
    size_t below = (size_t)place;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (place - (double)below) * (sorted[below + 1] - sorted[below]);
}

void stats_median_interval(const double *sorted, size_t count, double *low, double *high) {
    if (count == 0) {
        *low = *high = NAN;
        return;
    }
    /* The number of values below the true median has a binomial distribution. This is its normal
     * approximation, with a correction for continuity. */
    double rank = floor(((double)count + 1 - 1.96 * sqrt((double)count)) / 2);
    size_t outside = rank > 1 ? (size_t)rank - 1 : 0;
    *low = sorted[outside];
    *high = sorted[count - 1 - outside];
}
