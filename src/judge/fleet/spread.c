#include "judge/fleet/spread.h"

#include "base/sizes.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>

/* Returns how many deviations from the median noise alone often reaches among `count` rates. */
static double usual_reach(size_t count) {
    return fmax(LEAST_NOISE_DEVIATIONS, sqrt(2 * log((double)count)));
}

/* Returns the share of a normal distribution that lies beyond `score` deviations. */
static double share_beyond(double score) {
    return erfc(score / M_SQRT2) / 2;
}

/* The logarithm of that share falls with a slope of about `score`, which Newton's method uses. */
double spread_rare_reach(size_t count, double chance) {
    double score = LEAST_NOISE_DEVIATIONS;
    for (int step = 0; step < 6; step++)
        score += log(share_beyond(score) * (double)count / chance) / (score + 1 / score);
    return fmax(LEAST_NOISE_DEVIATIONS, score);
}

double spread_failing_loss(margins allowed, double reach, double noise_reach) {
    if (allowed.is_fail_given)
        return allowed.fail;
    return fmax(fmax(allowed.fail, fmin(reach, MOST_SPREAD_LOSS)), -expm1(-noise_reach));
}

/* Returns the share under the median that a slow tail reaches at `score` deviations, or 0 if the
 * rates show no such tail. Three quantiles are equally far apart on a bell curve. On a skewed one
 * each step is longer than the last by some factor, and the steps are continued by that factor, as
 * those of a lognormal distribution are. The factor is first moved by `errors` standard errors. */
static double tail_reach(const double *sorted, const cluster *usual, double score, double errors) {
    enum { LEAST_BEYOND = 6 }; /* members that are slower than the last quantile */
    const double step = 1.2, count = (double)usual->count;
    if (usual->count < LEAST_FOR_A_TAIL)
        return 0;
    double last = 2, rates[3];
    while (count * share_beyond(last) < LEAST_BEYOND)
        last -= 0.1;
    for (int i = 0; i < 3; i++)
        rates[i] =
            stats_quantile(sorted + usual->first, usual->count, share_beyond(last - i * step));
    double outer = rates[1] - rates[0], inner = rates[2] - rates[1];
    double factor = fmin(outer / inner, 4) * exp(errors * 2 / sqrt(count));
    if (!(outer > 0 && factor > 1))
        return 0;
    double further = outer * factor * (pow(factor, (score - last) / step) - 1) / (factor - 1);
    return 1 - (rates[0] - further) / usual->median;
}

/* Tells whether a cluster as a whole, and not just its slower members, fails against another. */
static bool fails_against(const cluster *slow, const cluster *fast, margins allowed) {
    return 1 - slow->median / fast->median > allowed.fail + slow->deviation;
}

/* A few fast devices do not prove that all the rest are faulty, unless the gap is wide. */
static bool can_lead(const cluster *fast, const cluster *slow, size_t count) {
    size_t members = count - fast->first;
    bool is_large = FAST_CLUSTER_ONE_IN * members >= count;
    if (1 - slow->median / fast->median < WIDE_CLUSTER_LOSS)
        return is_large && members >= 2;
    return is_large || (members >= 2 && FAR_FASTER_CLUSTER_ONE_IN * members >= count);
}

/* Returns the cluster of the middle member, or a faster one against which that one fails. In a
 * group of two, it is the faster, because a fault makes a device slower. */
static const cluster *usual_cluster(const cluster_list *all, size_t count, margins allowed) {
    const cluster *usual = all->items;
    for (const cluster *each = usual + 1; each < all->items + all->count; each++)
        if (each->first <= (count - 1) / 2 || count == 2 ||
            (fails_against(usual, each, allowed) && can_lead(each, usual, count)))
            usual = each;
    return usual;
}

static bool is_sizeable(size_t members, size_t count) {
    return members >= size_max(2, count / SLOW_CLUSTER_ONE_IN);
}

static void set_reference(spread *self, const double *sorted, size_t count, const cluster *usual) {
    bool is_nearly_all = !is_sizeable(count - usual->count, count) && 2 * usual->count > count;
    self->reference = count == 1      ? NAN
                      : count == 2    ? sorted[1]
                      : is_nearly_all ? self->median
                                      : usual->median;
    self->basis = count == 2                        ? "the other of its kind"
                  : self->reference == self->median ? "its group's median"
                  : 2 * usual->first >= count       ? "the faster cluster"
                                                    : "the main cluster";
}

spread spread_of(double *rates, size_t count, double noise, margins allowed,
                 cluster_list *notable) {
    stats_sort(rates, count);
    cluster whole = cluster_of(rates, 0, count);
    spread self = {.median = whole.median, .deviation = whole.deviation * whole.median};
    cluster_list all =
        clusters_find(rates, count, fmax(allowed.warn, -expm1(-LEAST_NOISE_DEVIATIONS * noise)));
    const cluster *usual = usual_cluster(&all, count, allowed);
    set_reference(&self, rates, count, usual);

    double score = spread_rare_reach(count, FALSE_FAILURE_CHANCE);
    double deviation = usual->count >= LEAST_FOR_A_SPREAD ? usual->deviation : 0;
    double reach = score * deviation;
    notable->count = 0;
    for (const cluster *each = all.items; each < all.items + all.count; each++) {
        if (each < usual && !is_sizeable(each->count, count))
            continue;
        notable->items[notable->count++] = *each;
        /* A slower cluster that does not fail as a whole is part of the spread. */
        if (each < usual && !fails_against(each, usual, allowed))
            reach = fmax(reach, fmin(1 - each->median / usual->median +
                                         score * fmax(each->deviation, deviation),
                                     MOST_TAIL_LOSS));
    }

    /* A tail must be evident to excuse a whole device, but need only be plausible for one case. */
    double tail = tail_reach(rates, usual, score, -0.5);
    double plausible_tail = tail_reach(rates, usual, score, 1.25);
    double fail_loss =
        spread_failing_loss(allowed, fmax(reach, fmin(tail, MOST_TAIL_LOSS)), score * noise);
    double one_case_loss = spread_failing_loss(
        allowed, fmax(reach, fmin(plausible_tail, MOST_TAIL_LOSS_OF_ONE_CASE)), score * noise);
    double unclear = usual_reach(count) * fmax(usual->count > 2 ? usual->deviation : 0, noise);
    self.warn_below = self.reference * (1 - fmin(allowed.fail, fmax(allowed.warn, unclear)));
    self.fail_below = self.reference * (1 - fail_loss);
    self.one_case_fails_below = self.reference * (1 - one_case_loss);
    double wide = count < LEAST_FOR_A_SPREAD ? allowed.fail : fmax(allowed.fail, WIDE_CLUSTER_LOSS);
    if (whole.least >= self.warn_below && whole.least < (1 - wide) * whole.most) {
        self.wide_from = whole.least;
        self.wide_to = whole.most;
    }
    return self;
}
