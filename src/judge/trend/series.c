#include "judge/trend/series.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

typedef struct dated_figure {
    const trend_figure *figure;
    double time;
} dated_figure;

typedef struct weighted_point {
    point point;
    double weight;
} weighted_point;

quantity_scale series_scale(quantity which) {
    if (which == QUANTITY_RATE)
        return (quantity_scale){
            {TREND_RATE_NOISE, TREND_USUAL_WEIGHT}, TREND_LEAST_RATE_NOISE, TREND_LEAST_LOSS};
    return (quantity_scale){
        {TREND_DEGREES_NOISE, TREND_USUAL_WEIGHT}, TREND_LEAST_DEGREES_NOISE, TREND_LEAST_DEGREES};
}

static double median_value(const point *points, size_t count) {
    if (count == 1)
        return points->value;
    double *values = xcalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = points[i].value;
    double median = stats_median(values, count);
    free(values);
    return median;
}

static size_t sitting_end(const point *points, size_t count, size_t first, double length) {
    size_t end = first + 1;
    while (end < count && points[end].time - points[first].time <= length)
        end++;
    return end;
}

/* A sitting is a burst of runs, which share their luck and so count as one point. If that would
 * leave too few points, only the runs that started together are merged. Returns the new count. */
static size_t merge_sittings(point *points, size_t count) {
    double usual_gap = (points[count - 1].time - points[0].time) / (double)count;
    double length = fmin(TREND_SITTING_SHARE * usual_gap, TREND_LONGEST_SITTING_SECONDS);
    size_t sittings = 0, kept = 0;
    for (size_t first = 0; first < count; first = sitting_end(points, count, first, length))
        sittings++;
    for (size_t first = 0, end; first < count; first = end) {
        end = sitting_end(points, count, first, sittings < TREND_LEAST_RUNS ? 0 : length);
        points[kept++] = (point){points[first].time, median_value(points + first, end - first)};
    }
    return kept;
}

/* Takes ownership of the points, and returns how far they have moved, or NaN. */
static double add_series(series_list *self, series added) {
    added.count = added.count ? merge_sittings(added.points, added.count) : 0;
    size_t third = size_divide_up(added.count, 3);
    double moved = added.count < 2 ? NAN
                                   : median_value(added.points + added.count - third, third) -
                                         median_value(added.points, third);
    if (added.count < TREND_LEAST_RUNS) {
        free(added.points);
        return moved;
    }
    added.device->is_judged = true;
    added.count = change_drop_spikes(added.points, added.count, series_scale(added.quantity).usual);
    self->items = xgrow(self->items, self->count, sizeof *self->items);
    self->items[self->count++] = added;
    return moved;
}

/* Returns the middle one of the known values, or NaN. Unlike a median, some run really had it. */
static double middle_known(double *values, size_t count) {
    count = stats_copy_known(values, count, values);
    stats_sort(values, count);
    return count ? values[count / 2] : NAN;
}

static bool is_unlike(double value, double usual, double factor) {
    return value > usual * factor || value * factor < usual;
}

/* A temperature counts only if the device drew about its usual power, for about the usual time. */
static size_t gather_heat(const dated_figure *figures, size_t count, point *points) {
    double *values = xcalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = figures[i].figure->watts;
    double watts = middle_known(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = figures[i].figure->seconds;
    double seconds = middle_known(values, count);
    free(values);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const trend_figure *each = figures[i].figure;
        if (isfinite(each->degrees) && !is_unlike(each->watts, watts, TREND_LIKE_POWER) &&
            !is_unlike(each->seconds, seconds, TREND_LIKE_DURATION))
            points[kept++] = (point){figures[i].time, -each->degrees};
    }
    return kept;
}

static series series_of_case(trend_device *device, quantity which, const dated_figure *figures,
                             size_t count) {
    const trend_case *what = figures->figure->what;
    series made = {device, which, what, what->model, xcalloc(count, sizeof(point)), count};
    if (which == QUANTITY_HEAT)
        made.count = gather_heat(figures, count, made.points);
    else
        for (size_t i = 0; i < count; i++)
            made.points[i] = (point){figures[i].time, log(figures[i].figure->rate)};
    return made;
}

static int by_time(const void *left, const void *right) {
    const weighted_point *one = left, *other = right;
    return number_order(one->point.time, other->point.time);
}

/* Tells whether a series begins and ends about when the other does. */
static bool is_alongside(const series *one, const series *other) {
    double start = other->points[0].time, end = other->points[other->count - 1].time;
    return fabs(one->points[0].time - start) <= (end - start) / 4 &&
           fabs(one->points[one->count - 1].time - end) <= (end - start) / 4;
}

/* Adds the mean of the series from `first` on, in which a noisy case counts for less. It is a
 * series of its own, with noise of its own, because the cases of one run are not independent. */
static void add_mean(series_list *self, size_t first) {
    const series *longest = &self->items[first];
    for (size_t i = first; i < self->count; i++)
        longest = self->items[i].count > longest->count ? &self->items[i] : longest;
    weighted_point *all = NULL;
    size_t total = 0, cases = 0;
    for (const series *each = self->items + first; each < self->items + self->count; each++) {
        if (!is_alongside(each, longest))
            continue;
        noise usual = series_scale(each->quantity).usual;
        double deviation =
            fmax(change_local_noise(each->points, each->count, usual), usual.deviation);
        double level = median_value(each->points, each->count);
        for (size_t i = 0; i < each->count; i++) {
            all = xgrow(all, total, sizeof *all);
            all[total++] = (weighted_point){{each->points[i].time, each->points[i].value - level},
                                            1 / (deviation * deviation)};
        }
        cases++;
    }
    if (all && cases > 1) {
        qsort(all, total, sizeof *all, by_time);
        series mean = {longest->device, longest->quantity, NULL, longest->model, NULL, 0};
        for (size_t i = 0; i < total;) {
            double time = all[i].point.time, sum = 0, weights = 0;
            for (; i < total && all[i].point.time == time; i++) {
                sum += all[i].weight * all[i].point.value;
                weights += all[i].weight;
            }
            mean.points = xgrow(mean.points, mean.count, sizeof *mean.points);
            mean.points[mean.count++] = (point){time, sum / weights};
        }
        add_series(self, mean);
    }
    free(all);
}

static int by_case_and_time(const void *left, const void *right) {
    const dated_figure *one = left, *other = right;
    int order =
        number_order((double)one->figure->what->number, (double)other->figure->what->number);
    return order ? order : number_order(one->time, other->time);
}

void series_add_device(series_list *self, trend_device *device) {
    size_t count = 0;
    for (size_t i = 0; i < device->count; i++)
        count += device->visits[i].figure_count;
    dated_figure *figures = xcalloc(count, sizeof *figures), *next = figures;
    for (const trend_visit *visit = device->visits; visit <= device->last; visit++)
        for (size_t i = 0; i < visit->figure_count; i++)
            *next++ = (dated_figure){&visit->figures[i], visit->started};
    qsort(figures, count, sizeof *figures, by_case_and_time);
    double *moves = xcalloc(count, sizeof *moves);
    for (quantity which = 0; which < QUANTITY_COUNT; which++) {
        size_t first_series = self->count, cases = 0;
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && figures[end].figure->what == figures[first].figure->what)
                end++;
            moves[cases++] =
                add_series(self, series_of_case(device, which, figures + first, end - first));
        }
        device->moved[which] = stats_median(moves, stats_copy_known(moves, cases, moves));
        if (self->count > first_series + 1)
            add_mean(self, first_series);
    }
    free(moves);
    free(figures);
}

void series_list_clear(series_list *self) {
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].points);
    free(self->items);
    *self = (series_list){0};
}
