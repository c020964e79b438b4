/* Order statistics, each of which is NaN if there are no values, and Student's t distribution. */
#pragma once

#include <stddef.h>

/* The standard deviation of normal noise is this many times its median absolute deviation. */
#define DEVIATIONS_PER_MAD 1.4826
/* This is the median distance between two draws of normal noise, in standard deviations. */
#define MEDIAN_DISTANCE 0.954

/* Copies the values that are not NaN to `known`, and returns how many they are. */
size_t stats_copy_known(const double *values, size_t count, double *known);
double stats_mean(const double *values, size_t count);
void stats_sort(double *values, size_t count);
/* Sorts `values` in place, and gives their median. */
double stats_median(double *values, size_t count);
/* Interpolates linearly between neighbours. `fraction` is in [0, 1]. */
double stats_quantile(const double *sorted, size_t count, double fraction);
/* A distribution-free 95% confidence interval of the median. With fewer than 6 values no such
 * interval exists, and the whole range is given. */
void stats_median_interval(const double *sorted, size_t count, double *low, double *high);

/* Returns the share of the distribution that lies above `t`, which must be positive. A share under
 * about 1e-11 is not resolved. The degrees of freedom need not be whole. */
double stats_student_tail(double t, double freedom);
/* Returns the `t` above which the share `tail` lies. That share must be under a half. */
double stats_student_point(double tail, double freedom);
