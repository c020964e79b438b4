/* Losses and deviations are differences of logarithms here, so that they add. */
#include "judge/fleet/changes.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_RUNS = 16 }; /* Older runs of a case add little, and are left out. */

/* These are the logarithms of a case's rates. The one that counts comes first, then the newest. */
typedef struct run_rates {
    double logs[MOST_RUNS];
    size_t count;
} run_rates;

/* A tracked change has what its group has shown about it. */
typedef struct tracked {
    change *change;
    double deviation; /* of one result from run to run */
    double shift;     /* the loss that the whole group shares */
} tracked;

/* A pool is a weighted mean of losses. Each sum is of values times their weights. */
typedef struct pool {
    double weight; /* This is also one over the variance of the mean. */
    double loss, shift;
    double newest; /* the loss by the rates that count */
    unsigned results;
} pool;

typedef struct bell {
    double centre, variance;
    double freedom; /* the degrees of freedom of the variance */
} bell;

static double loss_of(double share_lost) {
    return -log1p(-share_lost);
}

/* A weaker run may not show what a hard one does, so it must not average that away. */
static bool is_repeat_of(const fleet_sample *sample, const fleet_repeat *other) {
    return !other->is_weaker || sample->hardest;
}

static bool has_run(const fleet_sample *sample, const fleet_repeat *wanted) {
    for (size_t i = 0, seen = 0; sample && i < sample->repeat_count && seen < MOST_RUNS; i++) {
        const fleet_repeat *each = &sample->repeats[i];
        if (each->rate == wanted->rate && each->started == wanted->started)
            return true;
        seen += is_repeat_of(sample, each);
    }
    return false;
}

/* Leaves out the runs that `earlier` has too, and those that are further than `reach` from the rate
 * that counts, since the device was in another state then. */
static run_rates runs_of(const fleet_sample *sample, const fleet_sample *earlier, double reach) {
    run_rates runs = {{log(sample->rate)}, 1};
    bool passed_own = false;
    for (size_t i = 0, seen = 0;
         i < sample->repeat_count && seen < MOST_RUNS && runs.count < MOST_RUNS; i++) {
        const fleet_repeat *each = &sample->repeats[i];
        if (!is_repeat_of(sample, each))
            continue;
        seen++;
        if (!passed_own && each->rate == sample->rate)
            passed_own = true;
        else if (fabs(log(each->rate) - runs.logs[0]) <= reach && !has_run(earlier, each))
            runs.logs[runs.count++] = log(each->rate);
    }
    return runs;
}

/* Adds a case's loss in its `newest` runs to the pool. */
static void pool_add(pool *self, const tracked *item, size_t newest) {
    double reach = (LEAST_NOISE_DEVIATIONS + 1) * M_SQRT2 * item->deviation;
    run_rates now = runs_of(item->change->now, item->change->before, reach);
    run_rates before = runs_of(item->change->before, NULL, reach);
    if (now.count > newest)
        now.count = newest;
    double then = stats_mean(before.logs, before.count);
    double weight = 1 / (item->deviation * item->deviation *
                         (1 / (double)now.count + 1 / (double)before.count));
    self->weight += weight;
    self->loss += weight * (then - stats_mean(now.logs, now.count));
    self->newest += weight * (then - now.logs[0]);
    self->shift += weight * item->shift;
    self->results += (unsigned)(now.count + before.count);
}

static pool pool_of(const tracked *items, size_t count, size_t newest) {
    pool self = {0};
    for (size_t i = 0; i < count; i++)
        pool_add(&self, &items[i], newest);
    return self;
}

/* Returns by how many deviations a pool has lost more than its groups. */
static double pool_score(const pool *self) {
    return (self->loss - self->shift) / sqrt(self->weight);
}

/* Sorts the losses, and fits a bell curve to those of the sound devices, which need not be the
 * majority. The fit starts from the quarter that lost least, with half of the deviation seen there
 * but at least `least`, and grows by taking in what lies near it. */
static bell bell_of(double *losses, size_t count, double least) {
    const double width = LEAST_NOISE_DEVIATIONS + 0.5;
    const double tenth_to_quarter = 0.607; /* in deviations */
    stats_sort(losses, count);
    if (count < LEAST_FOR_A_SPREAD)
        return (bell){.centre = count > 1 ? losses[(count - 1) / 2] : 0};
    bell self = {.centre = losses[count / 4]};
    double deviation = (self.centre - stats_quantile(losses, count, 0.1)) / tenth_to_quarter / 2;
    for (int round = 0; round < 8; round++) {
        double sum = 0, squares = 0, near = 0;
        for (size_t i = 0; i < count; i++) {
            double distance = losses[i] - self.centre;
            if (fabs(distance) <= width * fmax(deviation, least)) {
                sum += distance;
                squares += distance * distance;
                near++;
            }
        }
        if (near < 2)
            break;
        self = (bell){self.centre + sum / near, fmax(0, squares - sum * sum / near) / (near - 1),
                      near - 1};
        deviation = sqrt(self.variance);
    }
    return self;
}

/* Blends a measured variance with the one that was expected. */
static double blend(bell measured, double expected) {
    return (measured.variance * measured.freedom + expected * RERUN_WEIGHT) /
           (measured.freedom + RERUN_WEIGHT);
}

/* Widens a number of deviations for the doubt about the deviation itself, as Student's t does. */
static double widened(double score, bell measured) {
    return score * (1 + (score * score + 1) / (4 * (measured.freedom + RERUN_WEIGHT)));
}

/* Returns the variance that the steps between a group's successive runs show. Their median ignores
 * the one step at which a device really changed. */
static bell bell_of_repeats(const tracked *items, size_t count) {
    double *steps = NULL;
    size_t step_count = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const change *each = items[i / 2].change;
        run_rates runs = i % 2 ? runs_of(each->before, NULL, INFINITY)
                               : runs_of(each->now, each->before, INFINITY);
        for (size_t j = 1; j < runs.count; j++) {
            steps = xgrow(steps, step_count, sizeof *steps);
            steps[step_count++] = fabs(runs.logs[j] - runs.logs[j - 1]);
        }
    }
    stats_sort(steps, step_count);
    bell self = {0};
    if (step_count >= 3)
        self = (bell){0, pow(steps[(step_count - 1) / 2] / MEDIAN_DISTANCE, 2),
                      (double)step_count / 2};
    free(steps);
    return self;
}

static double least_drift(margins allowed) {
    return loss_of(allowed.is_warn_given ? allowed.warn : fmin(allowed.warn, LEAST_DRIFT));
}

static double own_noise(const change *moved) {
    return fmaxf(moved->now->facts.noise, moved->before->facts.noise);
}

/* Judges a change by the rates that count. `reach` is how far the group's spread moves them, and
 * `noise_reach` how far their samples' noise does. A loss that the group shares names a device only
 * if it is past the margin by itself. */
static verdict verdict_alone(const tracked *item, double reach, double noise_reach,
                             margins allowed) {
    double lost = 1 - item->change->share, loss = loss_of(lost);
    noise_reach =
        fmax(noise_reach, loss_of(allowed.fail) + LEAST_NOISE_DEVIATIONS * own_noise(item->change));
    if (lost > spread_failing_loss(allowed, -expm1(-reach), noise_reach))
        return VERDICT_FAIL;
    double excused = item->shift > loss_of(allowed.warn) ? 0 : fmax(0, item->shift);
    return lost > allowed.fail || (lost > allowed.warn && loss - excused > reach) ? VERDICT_WARN
                                                                                  : VERDICT_PASS;
}

/* Finds a group's noise and shift, and judges each of its changes alone. */
static void judge_group(tracked *items, size_t count, margins allowed, double *scratch) {
    for (size_t i = 0; i < count; i++)
        scratch[i] = own_noise(items[i].change);
    stats_sort(scratch, count);
    double noise = scratch[(count - 1) / 2], expected = fmax(RERUN_DEVIATION, noise);
    for (size_t i = 0; i < count; i++) {
        change *each = items[i].change;
        each->share = each->now->rate / each->before->rate;
        scratch[i] = -log(each->share);
    }
    bell across = bell_of(scratch, count, expected), measured = bell_of_repeats(items, count);
    /* Each loss is the difference of two results, so it has twice the variance of one. */
    if (across.freedom > 0)
        measured = (bell){0, across.variance / 2, across.freedom};
    double deviation = fmax(sqrt(blend(measured, expected * expected)), noise);
    double step = M_SQRT2 * deviation, score = spread_rare_reach(count, FALSE_FAILURE_CHANCE);
    double doubt = widened(LEAST_NOISE_DEVIATIONS, measured) * step / sqrt((double)count);
    double typical = count > 1 ? scratch[(count - 1) / 2] : 0;
    bool has_slowed = typical > fmax(least_drift(allowed), doubt);
    /* In a few devices, a small shift is as likely to be the noise of the one in the middle. */
    bool has_shifted = count >= LEAST_FOR_A_SPREAD || fabs(across.centre) > doubt / 2;
    for (size_t i = 0; i < count; i++) {
        items[i].deviation = deviation;
        items[i].shift = has_shifted ? across.centre : 0;
        items[i].change->shared_loss = has_slowed ? -expm1(-typical) : 0;
        items[i].change->verdict =
            verdict_alone(&items[i], score * step, score * M_SQRT2 * noise, allowed);
    }
}

/* These say how a pool is judged. The fleet's scores have `centre` and `deviation`. The deviation
 * is above 1 where a device's results move together, so that they tell less than their number says.
 */
typedef struct pool_test {
    double centre, deviation;
    double whole_reach, partial_reach; /* in such deviations */
    double least_loss;
} pool_test;

/* Warns of the case that lost most, if the cases have drifted in their `newest` runs. The rates
 * that count must show half of the loss themselves, so that a device which has recovered is not
 * blamed.
 */
static bool warn_of_pool(const tracked *items, size_t count, size_t newest, double reach,
                         const pool_test *test) {
    pool found = pool_of(items, count, newest);
    double score = pool_score(&found) - test->centre, excess = score / sqrt(found.weight);
    double loss = found.loss / found.weight;
    if (found.results <= 2 || !(score > reach * test->deviation) ||
        fmax(loss, excess) < test->least_loss || fmin(loss, excess) < test->least_loss / 2 ||
        found.newest / found.weight < loss - fmin(loss, excess) / 2)
        return false;
    change *worst = items->change;
    for (size_t i = 1; i < count; i++)
        if (items[i].change->share < worst->share)
            worst = items[i].change;
    worst->verdict = VERDICT_WARN;
    worst->pooled_count = found.results;
    worst->pooled_loss = -expm1(-loss);
    return true;
}

/* A loss in all the results is looked for first. One that is recent, or in one case, would be
 * averaged away there, so those are looked for too, by a stricter test. */
static void judge_device(const tracked *items, size_t count, const pool_test *test) {
    for (size_t i = 0; i < count; i++)
        if (items[i].change->verdict != VERDICT_PASS)
            return;
    bool warned = warn_of_pool(items, count, MOST_RUNS, test->whole_reach, test);
    /* The fleet's scores do not tell the noise of these, but it is no less than was expected. */
    pool_test partial = *test;
    partial.deviation = fmax(1, test->deviation);
    for (size_t newest = MOST_RUNS / 2; !warned && newest > 0; newest /= 2)
        warned = warn_of_pool(items, count, newest, test->partial_reach, &partial);
    for (size_t i = 0; !warned && i < count; i++)
        warned = warn_of_pool(&items[i], 1, MOST_RUNS, test->partial_reach, &partial);
}

/* Brings each device's changes together, in the order of their groups. */
static int device_order(const void *left, const void *right) {
    const change *one = ((const tracked *)left)->change, *other = ((const tracked *)right)->change;
    int order = fleet_name_order(one->now->place.identity, other->now->place.identity);
    return order ? order : (one > other) - (one < other);
}

static size_t device_end(const tracked *items, size_t count, size_t first) {
    size_t end = first;
    while (end < count &&
           items[end].change->now->place.identity == items[first].change->now->place.identity)
        end++;
    return end;
}

static void judge_devices(tracked *items, size_t count, margins allowed, double *scratch) {
    qsort(items, count, sizeof *items, device_order);
    size_t devices = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = device_end(items, count, first);
        pool whole = pool_of(items + first, end - first, MOST_RUNS);
        scratch[devices++] = pool_score(&whole);
    }
    bell scores = bell_of(scratch, devices, 0.4);
    pool_test test = {
        .centre = scores.freedom > 0 ? scores.centre : 0,
        .deviation = sqrt(blend(scores, 1)),
        .whole_reach = widened(spread_rare_reach(devices, FALSE_DRIFT_CHANCE), scores),
        .partial_reach = widened(spread_rare_reach(count, FALSE_PARTIAL_DRIFT_CHANCE), scores),
        .least_loss = least_drift(allowed),
    };
    for (size_t first = 0, end; first < count; first = end) {
        end = device_end(items, count, first);
        judge_device(items + first, end - first, &test);
    }
}

static void judge_all(change *changes, size_t count, margins allowed) {
    tracked *items = xcalloc(count, sizeof *items);
    double *scratch = xcalloc(count, sizeof *scratch);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && changes[end].now->group == changes[first].now->group; end++)
            items[end].change = &changes[end];
        judge_group(items + first, end - first, allowed, scratch);
    }
    judge_devices(items, count, allowed, scratch);
    free(scratch);
    free(items);
}

void changes_judge(change *changes, size_t count, margins allowed) {
    bool has_weaker = false;
    for (size_t i = 0; i < count; i++)
        has_weaker |= changes[i].now->hardest || changes[i].before->hardest;
    if (count > 0)
        judge_all(changes, count, allowed);
    if (!has_weaker)
        return;
    change *hardest = xcalloc(count, sizeof *hardest);
    for (size_t i = 0; i < count; i++)
        hardest[i] = (change){.now = fleet_hardest(changes[i].now),
                              .before = fleet_hardest(changes[i].before)};
    judge_all(hardest, count, allowed);
    for (size_t i = 0; i < count; i++) {
        double shared_loss = fmax(changes[i].shared_loss, hardest[i].shared_loss);
        if (hardest[i].verdict > changes[i].verdict)
            changes[i] = hardest[i];
        changes[i].shared_loss = shared_loss;
    }
    free(hardest);
}
