#include "judge/versus/ratio.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NORMAL_975 1.96
/* A result's own interval is a 95% one from this many timings on, and then needs no widening. With
 * fewer it is only their range. */
#define ENOUGH_TIMINGS 6
#define AMPLE_FREEDOM 1000.0

static int compare_numbers(double a, double b) {
    return isnan(a) || isnan(b) ? !isnan(a) - !isnan(b) : (a > b) - (a < b);
}

static int by_device(const void *left, const void *right) {
    const rate_sample *a = left, *b = right;
    int order = strcmp(a->device, b->device);
    order = order ? order : strcmp(a->run, b->run);
    order = order ? order : compare_numbers(a->rate, b->rate);
    order = order ? order : compare_numbers(a->noise, b->noise);
    order = order ? order : compare_numbers(a->timings, b->timings);
    return order ? order : compare_numbers(a->power_w, b->power_w);
}

static size_t drop_repeats(rate_sample *samples, size_t count) {
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (by_device(&samples[kept - 1], &samples[i]) != 0)
            samples[kept++] = samples[i];
    return kept;
}

/* Returns the median of the devices' medians, so that a device that was run again and again has
 * only one vote. `values` has a number or NaN for each sample, and is overwritten. */
static double median_by_device(const rate_sample *samples, size_t count, double *values) {
    size_t devices = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(samples[end].device, samples[first].device) == 0)
            end++;
        size_t known = stats_copy_known(values + first, end - first, values + first);
        values[devices++] = stats_median(values + first, known);
    }
    return stats_median(values, stats_copy_known(values, devices, values));
}

/* Keeps at least half the devices. `scratch` has room for a number for each sample. */
static size_t drop_outliers(rate_sample *samples, size_t count, double *scratch) {
    for (size_t i = 0; i < count; i++)
        scratch[i] = log(samples[i].rate);
    double median = median_by_device(samples, count, scratch);
    for (size_t i = 0; i < count; i++)
        scratch[i] = fabs(log(samples[i].rate) - median);
    double limit = fmax(-log(LIKE_FAIL_SHARE), VERSUS_OUTLIER_DEVIATIONS * DEVIATIONS_PER_MAD *
                                                   median_by_device(samples, count, scratch));
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (fabs(log(samples[i].rate) - median) <= limit)
            samples[kept++] = samples[i];
    return kept;
}

static error_source spread_of(const double *values, size_t count) {
    double mean = stats_mean(values, count), squares = 0, freedom = (double)count - 1;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return (error_source){count > 1 ? squares / freedom : 0, (double)count, freedom};
}

/* How far a result lies from its device's mean, and the share of a degree of freedom in that. */
typedef struct residual {
    const char *run;
    double distance, freedom;
} residual;

static int by_run(const void *left, const void *right) {
    const residual *a = left, *b = right;
    int order = strcmp(a->run, b->run);
    order = order ? order : compare_numbers(a->distance, b->distance);
    return order ? order : compare_numbers(a->freedom, b->freedom);
}

/* All the devices of a run may be slow together, so each run counts as only one draw. */
static error_source spread_of_runs(residual *residuals, size_t count) {
    qsort(residuals, count, sizeof *residuals, by_run);
    error_source runs = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        double distance = 0, freedom = 0;
        for (; end < count && strcmp(residuals[end].run, residuals[first].run) == 0; end++) {
            distance += residuals[end].distance;
            freedom += residuals[end].freedom;
        }
        runs.variance += pow(distance / (double)(end - first), 2);
        runs.freedom += freedom / (double)(end - first);
        runs.draws++;
    }
    runs.variance = runs.freedom > 0 ? runs.variance / runs.freedom : 0;
    return runs;
}

/* The devices of a host share its cooling and its power. This is the spread of the hosts' means of
 * `values`, less the part that the spread within a host explains. */
static error_source spread_of_hosts(const device_mean *devices, const double *values,
                                    size_t count) {
    residual *sorted = xcalloc(count, sizeof *sorted);
    double *own = xcalloc(count, sizeof *own), *means = xcalloc(count, sizeof *means);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (residual){.run = devices[i].run, .distance = values[i]};
    qsort(sorted, count, sizeof *sorted, by_run);
    size_t hosts = 0;
    double squares = 0, shares = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && strcmp(sorted[end].run, sorted[first].run) == 0; end++)
            own[end - first] = sorted[end].distance;
        error_source within = spread_of(own, end - first);
        squares += within.variance * within.freedom;
        shares += 1 / within.draws;
        means[hosts++] = stats_mean(own, end - first);
    }
    error_source among = spread_of(means, hosts);
    double explained =
        hosts < count ? squares / (double)(count - hosts) * shares / among.draws : among.variance;
    among.variance = fmax(among.variance - explained, 0);
    free(means);
    free(own);
    free(sorted);
    return among;
}

static error_source noise_of(const rate_sample *samples, size_t count) {
    error_source noise = {.draws = (double)count};
    double known = 0;
    for (const rate_sample *each = samples; each < samples + count; each++) {
        if (!(each->noise >= 0 && isfinite(each->noise)) || each->timings == 1)
            continue;
        noise.variance += pow(fmin(each->noise, 1) / NORMAL_975, 2);
        noise.freedom +=
            each->timings > 1 && each->timings < ENOUGH_TIMINGS ? each->timings - 1 : AMPLE_FREEDOM;
        known++;
    }
    noise.variance /= fmax(known, 1);
    return noise;
}

static double median_power(const rate_sample *samples, size_t count, double *scratch) {
    for (size_t i = 0; i < count; i++)
        scratch[i] = samples[i].power_w > 0 ? samples[i].power_w : NAN;
    return median_by_device(samples, count, scratch);
}

rate_estimate rate_estimate_of(rate_sample *samples, size_t count) {
    qsort(samples, count, sizeof *samples, by_device);
    double *scratch = xcalloc(count, sizeof *scratch);
    size_t distinct = drop_repeats(samples, count);
    count = drop_outliers(samples, distinct, scratch);
    rate_estimate self = {
        .power_w = median_power(samples, count, scratch),
        .devices = xcalloc(count, sizeof *self.devices),
        .result_count = count,
        .outlier_count = distinct - count,
        .within_results = noise_of(samples, count),
    };
    /* Rates are taken relative to the first, so that equal rates have exactly that mean. */
    double unit = samples[0].rate;
    residual *residuals = xcalloc(count, sizeof *residuals);
    for (size_t first = 0, end = 0; first < count; first = end) {
        double sum = 0;
        for (; end < count && strcmp(samples[end].device, samples[first].device) == 0; end++)
            sum += log(samples[end].rate / unit);
        double own = (double)(end - first), mean = sum / own;
        for (size_t i = first; i < end; i++)
            residuals[i] =
                (residual){samples[i].run, log(samples[i].rate / unit) - mean, 1 - 1 / own};
        scratch[self.device_count] = mean;
        self.devices[self.device_count++] =
            (device_mean){samples[first].device, samples[first].run, mean + log(unit)};
    }
    self.rate = unit * exp(stats_mean(scratch, self.device_count));
    self.among_devices = spread_of(scratch, self.device_count);
    self.among_hosts = spread_of_hosts(self.devices, scratch, self.device_count);
    self.among_runs = spread_of_runs(residuals, count);
    free(residuals);
    free(scratch);
    return self;
}

void rate_estimate_clear(rate_estimate *self) {
    free(self->devices);
    *self = (rate_estimate){0};
}

/* Sums the variances of independent errors, with the Welch-Satterthwaite degrees of freedom. */
typedef struct error_sum {
    double variance, squares_over_freedom;
} error_sum;

static double variance_of_mean(error_source source) {
    return source.variance / source.draws;
}

static void add_error(error_sum *sum, double variance, double freedom) {
    if (freedom > 0) {
        sum->variance += variance;
        sum->squares_over_freedom += variance * variance / freedom;
    }
}

/* A few draws often lie close together by chance, and a single one shows no spread at all. So the
 * side that has fewer is taken to spread at least as widely as the other. */
static void add_both(error_sum *sum, error_source a, error_source b) {
    error_source few = a.freedom < b.freedom ? a : b, many = a.freedom < b.freedom ? b : a;
    if (few.freedom < many.freedom && few.variance <= many.variance) {
        add_error(sum, many.variance * (1 / few.draws + 1 / many.draws),
                  few.freedom + many.freedom);
    } else {
        add_error(sum, variance_of_mean(a), a.freedom);
        add_error(sum, variance_of_mean(b), b.freedom);
    }
}

static bool have_same_devices(const rate_estimate *a, const rate_estimate *b) {
    bool same = a->device_count == b->device_count;
    for (size_t i = 0; same && i < a->device_count; i++)
        same = strcmp(a->devices[i].device, b->devices[i].device) == 0;
    return same;
}

/* A device that is on both sides is held against itself, so what it always differs by drops out. */
static void add_changes(error_sum *sum, const rate_estimate *a, const rate_estimate *b) {
    double *changes = xcalloc(a->device_count, sizeof *changes);
    for (size_t i = 0; i < a->device_count; i++)
        changes[i] = b->devices[i].log_rate - a->devices[i].log_rate;
    error_source spread = spread_of(changes, a->device_count);
    add_error(sum, variance_of_mean(spread), spread.freedom);
    spread = spread_of_hosts(a->devices, changes, a->device_count);
    add_error(sum, variance_of_mean(spread), spread.freedom);
    free(changes);
}

double ratio_margin(const rate_estimate *a, const rate_estimate *b) {
    error_sum spread = {0}, noise = {0};
    if (have_same_devices(a, b)) {
        add_changes(&spread, a, b);
    } else {
        add_both(&spread, a->among_devices, b->among_devices);
        add_both(&spread, a->among_hosts, b->among_hosts);
    }
    add_both(&spread, a->among_runs, b->among_runs);
    add_error(&noise, variance_of_mean(a->within_results), a->within_results.freedom);
    add_error(&noise, variance_of_mean(b->within_results), b->within_results.freedom);
    bool has_spread = a->among_devices.freedom + b->among_devices.freedom + a->among_runs.freedom +
                          b->among_runs.freedom >
                      0;
    if (!has_spread && !(a->within_results.freedom > 0 && b->within_results.freedom > 0))
        return NAN;
    /* The spread already holds the results' noise, which therefore only sets a floor. */
    const error_sum sums[] = {spread, noise};
    double margin = VERSUS_LEAST_MARGIN;
    for (const error_sum *sum = sums; sum < sums + COUNT_OF(sums); sum++)
        if (sum->squares_over_freedom > 0) {
            double freedom = fmax(sum->variance * sum->variance / sum->squares_over_freedom, 1);
            margin = fmax(margin, sqrt(sum->variance) * stats_student_point(0.025, freedom));
        }
    return margin;
}
