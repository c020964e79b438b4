/* Finds a reference among comparable results: those of the device's siblings, or of a baseline. */
#include "judge/node/references/references.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/thresholds.h"
#include "thread/stop.h"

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

static void comparables_append(comparables *self, double rate, double clock) {
    self->rates = xgrow(self->rates, self->count, sizeof *self->rates);
    self->clocks = xgrow(self->clocks, self->count, sizeof *self->clocks);
    self->rates[self->count++] = rate;
    if (!isnan(clock))
        self->clocks[self->clock_count++] = clock;
}

static void comparables_add(comparables *self, const run *record, const result *other,
                            const result *own) {
    if (!result_has_rate(other) || strcmp(other->benchmark, own->benchmark) != 0)
        return;
    char *key = likeness_key(record, other);
    bool same = strcmp(key, self->key) == 0;
    free(key);
    if (same && (self->accepts_doubtful || !evidence_timer_in_doubt(record, other->device)))
        comparables_append(self, result_speed(other), cause_clock_mhz(other));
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

/* One result of a baseline, with the host and the UUIDs of its device and of a copy's target. */
typedef struct past_rate {
    const char *host, *uuid, *peer_uuid;
    double rate, clock;
    bool is_doubtful;
} past_rate;

typedef struct past_case {
    past_rate *rates;
    size_t count;
    expectation of_any_device[2]; /* without the doubtful rates, and with them */
} past_case;

struct baseline_index {
    json_t *places; /* in `cases`, by likeness_key */
    past_case *cases;
};

static past_rate past_rate_of(const run *record, const result *measured) {
    const char *peer =
        likeness_route(measured) == ROUTE_PEER ? props_text(measured->params, KEY_DST) : NULL;
    return (past_rate){.host = run_host(record),
                       .uuid = props_text(run_device(record, measured->device), KEY_UUID),
                       .peer_uuid = props_text(run_device(record, peer), KEY_UUID),
                       .rate = result_speed(measured),
                       .clock = cause_clock_mhz(measured),
                       .is_doubtful = evidence_timer_in_doubt(record, measured->device)};
}

static bool same_name(const char *one, const char *other) {
    return one && other && strcmp(one, other) == 0;
}

/* A device without a UUID is known by its host. */
static bool same_ends(const past_rate *own, const past_rate *other) {
    return (own->uuid ? same_name(own->uuid, other->uuid) : same_name(own->host, other->host)) &&
           (!own->peer_uuid || same_name(own->peer_uuid, other->peer_uuid));
}

/* Takes the rates of the same devices as `own`, or of all if that is NULL. */
static expectation past_median(const past_case *past, const past_rate *own, bool accepts_doubtful) {
    comparables like = {0};
    for (const past_rate *each = past->rates; each < past->rates + past->count; each++)
        if ((accepts_doubtful || !each->is_doubtful) && (!own || same_ends(own, each)))
            comparables_append(&like, each->rate, each->clock);
    expectation median = comparables_median(&like, "the baseline", "in the baseline");
    comparables_clear(&like);
    return median;
}

static void index_result(baseline_index *self, const run *saved, const result *measured) {
    char *key = likeness_key(saved, measured);
    size_t count = json_object_size(self->places);
    size_t place = (size_t)props_int(self->places, key, (int64_t)count);
    if (place == count) {
        props_set_int(self->places, key, (int64_t)place);
        self->cases = xgrow(self->cases, count, sizeof *self->cases);
        self->cases[place] = (past_case){0};
    }
    past_case *past = &self->cases[place];
    past->rates = xgrow(past->rates, past->count, sizeof *past->rates);
    past->rates[past->count++] = past_rate_of(saved, measured);
    free(key);
}

baseline_index *baseline_index_create(run *const *baselines, size_t count) {
    baseline_index *self = xcalloc(1, sizeof *self);
    self->places = json_object();
    for (size_t i = 0; i < count && !stop_reason(); i++)
        for (size_t j = 0; j < baselines[i]->result_count; j++)
            if (result_has_rate(baselines[i]->results[j]))
                index_result(self, baselines[i], baselines[i]->results[j]);
    for (size_t i = 0; i < json_object_size(self->places); i++)
        for (int accepts_doubtful = 0; accepts_doubtful < 2; accepts_doubtful++)
            self->cases[i].of_any_device[accepts_doubtful] =
                past_median(&self->cases[i], NULL, accepts_doubtful);
    return self;
}

void baseline_index_destroy(baseline_index *self) {
    if (!self)
        return;
    for (size_t i = 0; i < json_object_size(self->places); i++)
        free(self->cases[i].rates);
    free(self->cases);
    json_decref(self->places);
    free(self);
}

expectation expectation_by_baselines(const run *record, const result *measured,
                                     const baseline_index *index) {
    if (!index || props_bool(measured->details, KEY_BELOW_LARGEST))
        return EXPECTATION_NONE;
    char *key = likeness_key(record, measured);
    int64_t place = props_int(index->places, key, -1);
    free(key);
    if (place < 0)
        return EXPECTATION_NONE;
    past_rate own = past_rate_of(record, measured);
    expectation median = past_median(&index->cases[place], &own, own.is_doubtful);
    return isnan(median.rate) ? index->cases[place].of_any_device[own.is_doubtful] : median;
}
