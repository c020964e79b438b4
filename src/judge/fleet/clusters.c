#include "judge/fleet/clusters.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

cluster cluster_of(const double *sorted, size_t first, size_t count) {
    const double *rates = sorted + first;
    double median = stats_quantile(rates, count, 0.5);
    double *distances = xresize(NULL, count, sizeof *distances);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(rates[i] - median);
    double deviation = DEVIATIONS_PER_MAD * stats_median(distances, count) / median;
    free(distances);
    return (cluster){first, count, rates[0], median, rates[count - 1], deviation};
}

/* Returns how many of two or more rates are in the slower part of their best split, by Otsu's
 * method. Logarithms keep one absurd rate from deciding it. */
static size_t best_split(const double *sorted, size_t count) {
    double total = 0, below = 0, best = 0;
    for (size_t i = 0; i < count; i++)
        total += log(sorted[i]);
    size_t chosen = 1;
    for (size_t split = 1; split < count; split++) {
        below += log(sorted[split - 1]);
        double slow = (double)split, fast = (double)(count - split);
        double gap = (total - below) / fast - below / slow, score = slow * fast * gap * gap;
        if (score > best) {
            best = score;
            chosen = split;
        }
    }
    return chosen;
}

/* A few members cannot show their own deviation, so they are given at least their neighbour's. */
static double deviation_beside(const cluster *self, const cluster *neighbour) {
    return self->count < LEAST_FOR_A_SPREAD ? fmax(self->deviation, neighbour->deviation)
                                            : self->deviation;
}

static bool stand_apart(const cluster *slow, const cluster *fast, double least_gap) {
    double demanded =
        CLUSTER_GAP + CLUSTER_GAP_FOR_CHANCE / sqrt((double)(slow->count + fast->count));
    double deviations = deviation_beside(slow, fast) + deviation_beside(fast, slow);
    return slow->median < (1 - least_gap) * fast->median &&
           (slow->most < (1 - CLUSTER_EMPTY_SHARE) * fast->least ||
            log(fast->median / slow->median) > demanded * deviations);
}

/* Cuts the rates in two, finds the clusters of each part, and joins the neighbours that do not
 * stand apart. Testing one cut alone would miss three clusters, since two of them together look
 * like a wide one. */
static cluster_list find_within(const double *sorted, size_t first, size_t count, double least_gap,
                                int depth) {
    if (depth == 0 || !(sorted[first] < (1 - least_gap) * sorted[first + count - 1]))
        return (cluster_list){{cluster_of(sorted, first, count)}, 1};
    size_t split = best_split(sorted + first, count);
    cluster_list found = find_within(sorted, first, split, least_gap, depth - 1);
    cluster_list faster = find_within(sorted, first + split, count - split, least_gap, depth - 1);
    for (size_t i = 0; i < faster.count; i++) {
        cluster next = faster.items[i];
        while (found.count && !stand_apart(&found.items[found.count - 1], &next, least_gap)) {
            const cluster *last = &found.items[--found.count];
            next = cluster_of(sorted, last->first, last->count + next.count);
        }
        found.items[found.count++] = next;
    }
    return found;
}

cluster_list clusters_find(const double *sorted, size_t count, double least_gap) {
    return find_within(sorted, 0, count, least_gap, CLUSTER_DEPTH);
}
