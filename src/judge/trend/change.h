/* Finds a lasting loss in one series of values, of which the higher are the better. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct point {
    double time, value;
} point;

/* This is what is known of a series' noise from outside it. */
typedef struct noise {
    double deviation;
    double weight; /* in degrees of freedom, against those of the series' own residuals */
} noise;

/* A change is a level that holds from `from` until `last_good`, and then falls at once or along a
 * line. Those and `first_bad` are the times of points. */
typedef struct change {
    bool is_found; /* If it is false, the rest describes the best fit, which may have no loss. */
    bool is_step;
    bool is_last_low; /* The last point is far under those before it, and nothing confirms it. */
    double from, last_good, first_bad;
    double loss; /* at the last point */
} change;

/* This is a change's shape, fitted to a series. All are NaN if the series does not span it. */
typedef struct change_fit {
    double level, loss;
    double error; /* the standard error of the loss, for noise of 1 */
} change_fit;

/* The points must be in order of time, with no time repeated. A loss is found if it is at least
 * `least_loss`, if noise alone would show it with a probability under `chance`, if one bad point
 * does not explain it, and if the latest points have not recovered from it. */
change change_find(const point *points, size_t count, noise known, double least_loss,
                   double chance);
change_fit change_fit_to(const change *shape, const point *points, size_t count);

/* Returns the variance that is left about a line, or about a change that is clear. It takes three
 * points. */
double change_variance(const point *points, size_t count, noise known);
/* Returns the deviation of the noise, judged by neighbouring points, so that neither a change nor a
 * few bad points move it. */
double change_local_noise(const point *points, size_t count, noise known);
/* Removes each point that lies far beyond both of its neighbours, and returns the new count. */
size_t change_drop_spikes(point *points, size_t count, noise known);
