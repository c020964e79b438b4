#include "judge/trend/losses.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/thresholds.h"
#include "judge/trend/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A median of variances is worth about this share of their degrees of freedom. */
#define MEDIAN_EFFICIENCY 0.4

/* The chance of a false alarm is divided among the families, and then among the tests of each. A
 * family is a quantity, in single cases or in their means. */
typedef struct family {
    size_t series, groups;
} family;

static int group_order(const series *one, const series *other) {
    int order = (int)one->quantity - (int)other->quantity;
    if (!order)
        order = trend_name_order(one->model, other->model);
    return order ? order
                 : number_order(one->what ? (double)one->what->number : INFINITY,
                                other->what ? (double)other->what->number : INFINITY);
}

static int by_group(const void *left, const void *right) {
    const series *one = left, *other = right;
    int order = group_order(one, other);
    return order ? order : (one->device > other->device) - (one->device < other->device);
}

/* Returns the noise of the group's middle device. Devices differ, so its weight is limited. */
static noise pooled_noise(const series *group, size_t count) {
    quantity_scale scale = series_scale(group->quantity);
    double *variances = xcalloc(count, sizeof *variances), weight = 0;
    size_t known = 0;
    for (const series *each = group; each < group + count; each++) {
        if (each->count < TREND_LEAST_RUNS)
            continue;
        double freedom = (double)each->count - 2;
        /* The divisor is the median of a chi-squared variable over its mean. */
        variances[known++] =
            change_variance(each->points, each->count, scale.usual) / pow(1 - 2 / (9 * freedom), 3);
        weight += MEDIAN_EFFICIENCY * freedom;
    }
    double variance = stats_median(variances, known);
    free(variances);
    if (known < TREND_LEAST_FLEET)
        return scale.usual;
    variance = (weight * variance + scale.usual.weight * pow(scale.usual.deviation, 2)) /
               (weight + scale.usual.weight);
    return (noise){fmax(sqrt(variance), scale.least_noise),
                   fmin(weight + scale.usual.weight, TREND_MOST_POOLED_WEIGHT)};
}

/* Tells whether so many devices clearly lack the middle device's loss that it is not the fleet's,
 * but that of each device that has it. */
static bool many_are_spared(const change *common, const series *group, size_t count, noise known) {
    size_t spared = 0, asked = 0;
    for (size_t i = 0; i < count; i++) {
        change_fit own = change_fit_to(common, group[i].points, group[i].count);
        double margin = TREND_CONFIRMING_DEVIATIONS * known.deviation * own.error;
        asked += !isnan(own.loss);
        spared += own.loss < common->loss / 2 && own.loss < common->loss - margin;
    }
    return spared * TREND_SPARED_ONE_IN >= asked;
}

/* A single case says more than the mean of all, and a greater loss more than a lesser one. */
static void keep_greater(loss *kept, const series *source, const change *shape, change_fit fit) {
    kept->cases += source->what != NULL;
    if (!kept->shape.is_found || (source->what && (!kept->what || fit.loss > kept->fit.loss)))
        *kept = (loss){*shape, source->what, fit, kept->cases};
}

static void add_shared(trend *self, const series *common, const change *shape, const series *group,
                       size_t count) {
    shared_loss *last = self->shared_count ? &self->shared[self->shared_count - 1] : NULL;
    if (!last || last->quantity != common->quantity || last->model != common->model) {
        self->shared = xgrow(self->shared, self->shared_count, sizeof *self->shared);
        last = &self->shared[self->shared_count++];
        *last = (shared_loss){.quantity = common->quantity,
                              .model = common->model,
                              .host = group->device->last->host};
    }
    keep_greater(&last->loss, common, shape, change_fit_to(shape, common->points, common->count));
    last->devices = count > last->devices ? count : last->devices;
    for (size_t i = 0; i < count; i++) {
        last->host = group[i].device->last->host == last->host ? last->host : NULL;
        group[i].device->shares_loss |= common->quantity == QUANTITY_RATE;
    }
}

/* Tells whether the series ends lower than it began. A device that only met the fleet's loss later
 * than the others rises against them and falls back. */
static bool ends_lower(const series *self, double amount) {
    const point *last = &self->points[self->count - 1];
    return self->points[0].value - (last[0].value + last[-1].value) / 2 >= amount;
}

/* `tested` is the device's `own` series, less what the fleet has in common. The device must have
 * lost in both, since it is not getting worse if only the others have gained. */
static void judge_series(const series *own, const series *tested, noise known, bool is_shared,
                         double chance) {
    double least = series_scale(own->quantity).least_loss;
    change shape = change_find(tested->points, tested->count, known, least, chance);
    own->device->is_last_low |= shape.is_last_low && own->quantity == QUANTITY_RATE;
    if (!shape.is_found || (is_shared && !ends_lower(tested, shape.loss / 2)))
        return;
    change_fit fit = change_fit_to(&shape, own->points, own->count);
    if (fit.loss >= least / 2)
        keep_greater(&own->device->losses[own->quantity], own, &shape, fit);
}

static void judge_group(trend *self, const series *group, size_t count, family tests,
                        double chance) {
    quantity_scale scale = series_scale(group->quantity);
    series_list relative = {xcalloc(count, sizeof(series)), count};
    for (size_t i = 0; i < count; i++) {
        relative.items[i] = group[i];
        relative.items[i].points = memcpy(xcalloc(group[i].count, sizeof(point)), group[i].points,
                                          group[i].count * sizeof(point));
    }
    series common = rounds_subtract(relative.items, count);
    noise known = pooled_noise(relative.items, count);
    noise of_median = {scale.usual.deviation / 2, scale.usual.weight};
    change shape = change_find(common.points, common.count, of_median, scale.least_loss,
                               chance / (double)tests.groups);
    const series *tested = relative.items;
    if (shape.loss >= scale.least_loss && many_are_spared(&shape, group, count, known)) {
        tested = group;
        known = pooled_noise(group, count);
        shape = (change){0};
    }
    if (shape.is_found)
        add_shared(self, &common, &shape, group, count);
    for (size_t i = 0; i < count; i++) {
        group[i].device->is_last_low |= shape.is_last_low && group->quantity == QUANTITY_RATE;
        judge_series(&group[i], &tested[i], known, shape.is_found, chance / (double)tests.series);
    }
    free(common.points);
    series_list_clear(&relative);
}

void losses_find(trend *self) {
    series_list all = {0};
    for (size_t i = 0; i < self->device_count; i++)
        series_add_device(&all, &self->devices[i]);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_group);
    family families[QUANTITY_COUNT][2] = {0};
    size_t family_count = 0;
    for (size_t i = 0; i < all.count; i++) {
        family *own = &families[all.items[i].quantity][!all.items[i].what];
        family_count += own->series++ == 0;
        own->groups += i == 0 || group_order(&all.items[i - 1], &all.items[i]);
    }
    for (size_t first = 0, end; first < all.count; first = end) {
        const series *group = &all.items[first];
        for (end = first + 1; end < all.count && !group_order(group, &all.items[end]);)
            end++;
        judge_group(self, group, end - first, families[group->quantity][!group->what],
                    TREND_CHANCE / (double)family_count);
    }
    series_list_clear(&all);
}
