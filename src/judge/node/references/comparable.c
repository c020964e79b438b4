/* Finds a reference among comparable results: those of the device's siblings, or of a baseline. */
#include "judge/node/references/references.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/thresholds.h"

#include <stdlib.h>
#include <string.h>

/* This gathers the rates and clocks of the results that are comparable with one result. */
typedef struct comparables {
    char *key;
    /* A rate from a doubtful timer may serve as a reference only for another such rate. */
    bool accepts_doubtful;
    size_t count, clock_count;
    double *rates, *clocks;
} comparables;

static comparables comparables_of(const run *record, const result *own) {
    return (comparables){.key = likeness_key(record, own),
                         .accepts_doubtful = evidence_timer_in_doubt(record, own->device)};
}

static void comparables_add(comparables *self, const run *record, const result *other,
                            const result *own) {
    if (!result_has_rate(other) || strcmp(other->benchmark, own->benchmark) != 0)
        return;
    char *key = likeness_key(record, other);
    bool same = strcmp(key, self->key) == 0;
    free(key);
    if (!same || (!self->accepts_doubtful && evidence_timer_in_doubt(record, other->device)))
        return;
    self->rates = xresize(self->rates, self->count + 1, sizeof *self->rates);
    self->clocks = xresize(self->clocks, self->count + 1, sizeof *self->clocks);
    self->rates[self->count++] = result_speed(other);
    if (!isnan(cause_clock_mhz(other)))
        self->clocks[self->clock_count++] = cause_clock_mhz(other);
}

/* Sorts `values`. Of two middle values it takes the faster, which is likelier to be healthy. */
static double high_median(double *values, size_t count) {
    if (count == 0)
        return NAN;
    stats_sort(values, count);
    return values[count / 2];
}

static expectation comparables_median(comparables *self, const char *one, const char *many) {
    double rate = high_median(self->rates, self->count);
    expectation median = self->count == 1
                             ? expectation_make(rate, LIKE_WARN_SHARE, LIKE_FAIL_SHARE, "%s", one)
                             : expectation_make(rate, LIKE_WARN_SHARE, LIKE_FAIL_SHARE,
                                                "the median of %zu %s", self->count, many);
    median.clock_mhz = high_median(self->clocks, self->clock_count);
    return median;
}

static void comparables_clear(comparables *self) {
    free(self->clocks);
    free(self->rates);
    free(self->key);
}

static bool same_slot(const json_t *one, const json_t *other) {
    return props_int(one, KEY_PCIE_MAX_GEN, 0) == props_int(other, KEY_PCIE_MAX_GEN, 0) &&
           props_int(one, KEY_PCIE_MAX_WIDTH, 0) == props_int(other, KEY_PCIE_MAX_WIDTH, 0);
}

static bool is_sibling(const run *record, const result *own, const result *other) {
    if (likeness_route(own) == ROUTE_PEER)
        return other != own;
    return !result_is_on(other, own->device) && algorithm_is_same(own, other) &&
           (!likeness_is_host_link(own) ||
            same_slot(run_device(record, own->device), run_device(record, other->device)));
}

static bool is_uneven_card(const json_t *entry) {
    const gpu_model *known = evidence_spec(entry).model;
    return (known && known->is_consumer) ||
           props_real(entry, KEY_DEFAULT_POWER_LIMIT_W) <= SLOT_POWER_WATTS;
}

/* Where pairs differ by design, a copy is compared loosely with those of all the other pairs. */
static expectation by_unlike_pairs(const run *record, const result *measured) {
    double *rates = xcalloc(record->result_count, sizeof *rates);
    size_t count = 0;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *other = record->results[i];
        if (other != measured && result_has_rate(other) && likeness_pairs_differ(record, other) &&
            other->work == measured->work)
            rates[count++] = result_speed(other);
    }
    double median = high_median(rates, count);
    free(rates);
    return expectation_make(median, WARN_SHARE_OF_UNLIKE_PAIRS, 0, "the median of the other pairs");
}

expectation expectation_by_siblings(const run *record, const result *measured) {
    if (likeness_pairs_differ(record, measured))
        return by_unlike_pairs(record, measured);
    comparables siblings = comparables_of(record, measured);
    for (size_t i = 0; i < record->result_count; i++)
        if (is_sibling(record, measured, record->results[i]))
            comparables_add(&siblings, record, record->results[i], measured);
    expectation median = comparables_median(&siblings, "its sibling", "siblings");
    double best = siblings.count ? siblings.rates[siblings.count - 1] : NAN;
    comparables_clear(&siblings);
    if (is_uneven_card(run_device(record, measured->device)))
        median.warn_below = WARN_SHARE_OF_UNEVEN_CARDS * median.rate;
    /* If most of a node is slow, then so is its median, so the fastest sibling is a reference
     * too. */
    if (result_speed(measured) >= median.warn_below &&
        result_speed(measured) < LIKE_FAIL_SHARE * best)
        return expectation_make(best, LIKE_FAIL_SHARE, 0, "its fastest sibling");
    if (likeness_pair_may_be_slower(record, measured))
        median.fail_below = 0;
    return median;
}

static bool same_device(const run *one, const char *id, const run *other, const char *other_id) {
    const char *uuid = props_text(run_device(one, id), KEY_UUID);
    if (uuid)
        return props_is(run_device(other, other_id), KEY_UUID, uuid);
    const char *host = run_host(one);
    return host && props_is(other->host, KEY_NAME, host);
}

static bool same_ends(const run *record, const result *own, const run *saved, const result *other) {
    return same_device(record, own->device, saved, other->device) &&
           (likeness_route(own) != ROUTE_PEER ||
            same_device(record, props_text(own->params, KEY_DST), saved,
                        props_text(other->params, KEY_DST)));
}

expectation expectation_by_baselines(const run *record, const result *measured,
                                     run *const *baselines, size_t count) {
    if (props_bool(measured->details, KEY_BELOW_LARGEST))
        return EXPECTATION_NONE;
    comparables past = comparables_of(record, measured);
    for (int any_device = 0; any_device < 2 && past.count == 0; any_device++)
        for (size_t i = 0; i < count; i++) {
            const run *saved = baselines[i];
            for (size_t j = 0; j < saved->result_count; j++)
                if (any_device || same_ends(record, measured, saved, saved->results[j]))
                    comparables_add(&past, saved, saved->results[j], measured);
        }
    expectation median = comparables_median(&past, "the baseline", "in the baseline");
    comparables_clear(&past);
    return median;
}
