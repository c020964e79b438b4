#include "base/stats.h"

#include <math.h>
#include <stdbool.h>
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

double stats_mean(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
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

/* The tail is half of the incomplete beta function I(x; freedom / 2, 1 / 2). Its hypergeometric
 * series is summed in x or in 1 - x, whichever is smaller. */
double stats_student_tail(double t, double freedom) {
    double ratio = t * t / freedom, half = freedom / 2;
    double term =
        exp(lgamma(half + 0.5) - lgamma(half) - (half + 0.5) * log1p(ratio)) * sqrt(ratio / M_PI);
    if (!(term > 1e-100))
        return 0;
    bool is_far = ratio > 1;
    double x = (is_far ? 1 : ratio) / (1 + ratio), first = is_far ? half : 0.5, sum = 0;
    for (int n = 0; sum + term > sum; n++) {
        sum += term;
        term *= x * (half + 0.5 + n) / (first + 1 + n);
    }
    return is_far ? sum / freedom : fmax(0.5 - sum, 0);
}

double stats_student_point(double tail, double freedom) {
    double low = 1e-9, high = 1e12;
    while (high > low * (1 + 1e-7)) {
        double middle = sqrt(low * high);
        *(stats_student_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return high;
}
