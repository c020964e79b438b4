#include "judge/trend/change.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

static double square(double value) {
    return value * value;
}

static double mean_of(const point *points, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += points[i].value;
    return sum / (double)count;
}

static double squares_about(double mean, const point *points, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += square(points[i].value - mean);
    return sum;
}

/* Returns the share of the loss that has happened by `time`, in a series that ends at `end`. */
static double progress(const change *shape, double time, double end) {
    if (time <= shape->last_good)
        return 0;
    return shape->is_step ? 1 : (time - shape->last_good) / (end - shape->last_good);
}

change_fit change_fit_to(const change *shape, const point *points, size_t count) {
    for (; count && points->time < shape->from; count--)
        points++;
    if (count < 2)
        return (change_fit){NAN, NAN, NAN};
    double mean = mean_of(points, count), sum = 0, squares = 0, products = 0;
    for (size_t i = 0; i < count; i++) {
        double share = progress(shape, points[i].time, points[count - 1].time);
        sum += share;
        squares += square(share);
        products += share * (points[i].value - mean);
    }
    double spread = squares - square(sum) / (double)count;
    if (!(spread > 0))
        return (change_fit){NAN, NAN, NAN};
    double loss = -products / spread;
    return (change_fit){mean + loss * sum / (double)count, loss, 1 / sqrt(spread)};
}

/* Tries every step and every decline that has two points or more, by least squares. The sums run
 * from the end, so that each try takes constant time. */
static change best_shape(const point *points, size_t count) {
    change best = {
        .from = points[0].time, .last_good = points[0].time, .first_bad = points[1].time};
    double mean = mean_of(points, count), end = points[count - 1].time, most = 0;
    double values = 0, times = 0, squares = 0, products = 0;
    for (size_t first_bad = count - 1; first_bad > 0; first_bad--) {
        double time = points[first_bad].time - end, value = points[first_bad].value - mean;
        values += value, times += time, squares += square(time), products += time * value;
        double after = (double)(count - first_bad), start = points[first_bad - 1].time - end;
        double ramp = times - after * start;
        const double covariances[] = {products - start * values, values};
        const double spreads[] = {squares - 2 * start * times + after * square(start) -
                                      square(ramp) / (double)count,
                                  after - square(after) / (double)count};
        for (size_t is_step = 0; after >= 2 && is_step < 2; is_step++) {
            double explained = square(covariances[is_step]) / spreads[is_step];
            if (covariances[is_step] < 0 && explained > most) {
                most = explained;
                best.is_step = is_step;
                best.last_good = points[first_bad - 1].time;
                best.first_bad = points[first_bad].time;
            }
        }
    }
    return best;
}

static double residual(const change *shape, change_fit fit, point at, double end) {
    return at.value - fit.level + fit.loss * progress(shape, at.time, end);
}

/* Returns the sum of the squared residuals. *products is the sum of each times the next. */
static double squares_left(const change *shape, const point *points, size_t count,
                           double *products) {
    change_fit fit = change_fit_to(shape, points, count);
    double squares = 0, last = 0;
    *products = 0;
    for (size_t i = 0; i < count; i++) {
        double left = residual(shape, fit, points[i], points[count - 1].time);
        squares += square(left);
        *products += left * last;
        last = left;
    }
    return squares;
}

/* Returns the squares that are left if the series is level but for its lowest point. */
static double squares_without_lowest(const point *points, size_t count) {
    double mean = mean_of(points, count), lowest = mean;
    for (size_t i = 0; i < count; i++)
        lowest = fmin(lowest, points[i].value);
    return squares_about(mean, points, count) -
           square(lowest - mean) * (double)count / (double)(count - 1);
}

/* Tells whether some number of the latest points have clearly won back half of the loss. */
static bool has_recovered(const change *shape, change_fit fit, const point *points, size_t count,
                          double deviation) {
    double end = points[count - 1].time, regained = 0, lost = 0;
    for (size_t i = count - 1; points[i].time > shape->last_good; i--) {
        regained += residual(shape, fit, points[i], end);
        lost += fit.loss * progress(shape, points[i].time, end);
        if (regained > lost / 2 &&
            regained > LEAST_NOISE_DEVIATIONS * deviation * sqrt((double)(count - i)))
            return true;
    }
    return false;
}

static change test_window(const point *points, size_t count, noise known, double least_correlation,
                          double least_loss, double chance) {
    change best = best_shape(points, count);
    change_fit fit = change_fit_to(&best, points, count);
    best.loss = fit.loss;
    if (!(fit.loss > 0 && fit.loss >= least_loss))
        return best;
    double products, squares = squares_left(&best, points, count, &products);
    double freedom = known.weight + (double)count - 2;
    double variance = (known.weight * square(known.deviation) + squares) / freedom;
    /* Noise that wanders says less than the same number of independent points. Residuals far
     * under the known noise are only rounding or a slight curve, and do not show that it wanders.
     */
    double correlation = products / fmax(squares, square(known.deviation));
    correlation = fmin(fmax(correlation, least_correlation), TREND_MOST_CORRELATION);
    double error = fit.error * sqrt(variance * (1 + correlation) / (1 - correlation));
    /* The shapes overlap, so they amount to about this many separate tries. */
    double tries = log2((double)count);
    best.is_found =
        stats_student_tail(fit.loss / error, freedom) * tries < chance &&
        square(fit.loss) > variance &&
        squares_without_lowest(points, count) - squares >
            square(TREND_CONFIRMING_DEVIATIONS) * variance &&
        !has_recovered(&best, fit, points, count, change_local_noise(points, count, known));
    return best;
}

/* Returns the deviation of the noise, judged by points that are `lag` apart. */
static double deviation_at_lag(const point *points, size_t count, size_t lag) {
    size_t pairs = count - lag;
    double *distances = xcalloc(pairs, sizeof *distances);
    for (size_t i = 0; i < pairs; i++)
        distances[i] = fabs(points[i + lag].value - points[i].value);
    stats_sort(distances, pairs);
    double middle = distances[(pairs - 1) / 2];
    free(distances);
    return middle / MEDIAN_DISTANCE;
}

/* An earlier gain or repair would hide a recent loss, so the later half is also tested alone, and
 * its later half, and so on. Each of those gets a smaller part of the chance. They are too short to
 * show how far the noise wanders, so that is taken from the whole series. */
static change test_windows(const point *points, size_t count, noise known, double least_loss,
                           double chance) {
    change whole = test_window(points, count, known, 0, least_loss, chance);
    if (whole.is_found || count / 2 < TREND_SHORTEST_WINDOW)
        return whole;
    double far = fmax(deviation_at_lag(points, count, TREND_SHORTEST_WINDOW / 2), known.deviation);
    double near = fmax(deviation_at_lag(points, count, 1), known.deviation);
    double correlation = fmax(1 - square(near / far), 0);
    known = (noise){far, TREND_MOST_POOLED_WEIGHT};
    for (size_t recent = count / 2; recent >= TREND_SHORTEST_WINDOW; recent /= 2) {
        chance /= 2;
        change part = test_window(points + count - recent, recent, known, correlation, least_loss,
                                  chance / 2);
        if (part.is_found)
            return part;
    }
    return whole;
}

change change_find(const point *points, size_t count, noise known, double least_loss,
                   double chance) {
    if (count < TREND_LEAST_RUNS)
        return (change){0};
    change found = test_windows(points, count, known, least_loss, chance);
    double fall = fmin(points[count - 2].value, points[count - 3].value) - points[count - 1].value;
    if (found.is_found || !(fall > least_loss) ||
        fall < TREND_SPIKE_DEVIATIONS * change_local_noise(points, count - 1, known))
        return found;
    /* A bad last point must not hide a loss that came before it. */
    if (count > TREND_LEAST_RUNS)
        found = test_windows(points, count - 1, known, least_loss, chance);
    found.is_last_low = !found.is_found && fall > 2 * least_loss;
    return found;
}

double change_variance(const point *points, size_t count, noise known) {
    change shape = test_window(points, count, known, 0, 0, TREND_CHANCE);
    /* The best of many shapes also fits some of the noise, which would then seem too small. */
    if (!shape.is_found)
        shape = (change){.from = points[0].time, .last_good = points[0].time};
    double products;
    return squares_left(&shape, points, count, &products) / (double)(count - 2);
}

double change_local_noise(const point *points, size_t count, noise known) {
    if (count < TREND_LEAST_RUNS)
        return known.deviation;
    double pairs = (double)count - 1, own = deviation_at_lag(points, count, 1);
    return sqrt((known.weight * square(known.deviation) + pairs * square(own)) /
                (known.weight + pairs));
}

size_t change_drop_spikes(point *points, size_t count, noise known) {
    if (count <= TREND_LEAST_RUNS)
        return count;
    double reach =
        TREND_SPIKE_DEVIATIONS * fmax(change_local_noise(points, count, known), known.deviation);
    size_t kept = 1;
    for (size_t i = 1; i + 1 < count; i++) {
        double before = points[kept - 1].value, after = points[i + 1].value;
        if (points[i].value >= fmin(before, after) - reach &&
            points[i].value <= fmax(before, after) + reach)
            points[kept++] = points[i];
    }
    points[kept++] = points[count - 1];
    return kept;
}
