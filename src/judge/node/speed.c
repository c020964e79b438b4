#include "judge/node/speed.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/node/expectation.h"
#include "judge/node/limit.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"

#include <stdlib.h>
#include <string.h>

/* If two references give the same verdict, the finding quotes the first. */
typedef enum reference { BY_LIMIT, BY_SIBLINGS, BY_BASELINE, BY_MODEL, REFERENCE_COUNT } reference;

static const char *const reference_names[] = {"limit", "siblings", "baseline", SPEED_MODEL};

typedef struct assessment {
    expectation by[REFERENCE_COUNT];
    reference worst;
    verdict verdict;
} assessment;

/* This gathers the rates and clocks of the results that are comparable with one result. */
typedef struct comparables {
    char *key;
    /* A rate from a doubtful timer may serve as a reference only for another such rate. */
    bool accepts_doubtful;
    size_t count, clock_count;
    double *rates, *clocks;
} comparables;

static bool has_rate(const result *measured) {
    return measured->status == RESULT_OK && measured->rate.median > 0;
}

static comparables comparables_of(const run *record, const result *own) {
    return (comparables){.key = likeness_key(record, own),
                         .accepts_doubtful = evidence_timer_in_doubt(record, own->device)};
}

static void comparables_add(comparables *self, const run *record, const result *other,
                            const result *own) {
    if (!has_rate(other) || strcmp(other->benchmark, own->benchmark) != 0)
        return;
    char *key = likeness_key(record, other);
    bool same = strcmp(key, self->key) == 0;
    free(key);
    if (!same || (!self->accepts_doubtful && evidence_timer_in_doubt(record, other->device)))
        return;
    self->rates = xresize(self->rates, self->count + 1, sizeof *self->rates);
    self->clocks = xresize(self->clocks, self->count + 1, sizeof *self->clocks);
    self->rates[self->count++] = other->rate.median;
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
        if (other != measured && has_rate(other) && likeness_pairs_differ(record, other) &&
            other->work == measured->work)
            rates[count++] = other->rate.median;
    }
    double median = high_median(rates, count);
    free(rates);
    return expectation_make(median, WARN_SHARE_OF_UNLIKE_PAIRS, 0, "the median of the other pairs");
}

static expectation by_siblings(const run *record, const result *measured) {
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
    if (measured->rate.median >= median.warn_below &&
        measured->rate.median < LIKE_FAIL_SHARE * best)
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

/* The reference is the same device's earlier rate if the baseline has one, and otherwise that of
 * other devices of its model. */
static expectation by_baseline(const run *record, const result *measured, const criteria *rules) {
    comparables past = comparables_of(record, measured);
    for (int any_device = 0; any_device < 2 && past.count == 0; any_device++)
        for (size_t i = 0; i < rules->baseline_count; i++) {
            const run *saved = rules->baselines[i];
            for (size_t j = 0; j < saved->result_count; j++)
                if (any_device || same_ends(record, measured, saved, saved->results[j]))
                    comparables_add(&past, saved, saved->results[j], measured);
        }
    expectation median = comparables_median(&past, "the baseline", "in the baseline");
    comparables_clear(&past);
    return median;
}

static expectation limit_expectation(const json_t *row) {
    double least = props_real(row, KEY_MIN);
    if (props_text(row, KEY_OPTION))
        return expectation_make(least, 1, 1, "%s", props_text(row, KEY_OPTION));
    const char *file = props_text(row, KEY_FILE), *slash = strrchr(file, '/');
    return expectation_make(least, 1, 1, "%.100s, line %lld", slash ? slash + 1 : file,
                            (long long)props_int(row, KEY_LINE, 0));
}

static expectation by_limits(const run *record, const result *measured, const json_t *limits) {
    expectation highest = EXPECTATION_NONE;
    for (size_t i = 0; i < json_array_size(limits); i++) {
        const json_t *row = json_array_get(limits, i);
        if (limit_applies(row, likeness_device(record, measured), measured) &&
            !(props_real(row, KEY_MIN) <= highest.rate))
            highest = limit_expectation(row);
    }
    return highest;
}

static assessment assess(const run *record, const result *measured, const criteria *rules) {
    assessment self = {
        .by = {
            [BY_LIMIT] = by_limits(record, measured, rules->limits),
            [BY_SIBLINGS] = rules->skip_siblings ? EXPECTATION_NONE : by_siblings(record, measured),
            [BY_BASELINE] = by_baseline(record, measured, rules),
            [BY_MODEL] = rules->skip_model ? EXPECTATION_NONE : expectation_of(record, measured),
        }};
    for (reference each = 0; each < REFERENCE_COUNT; each++) {
        verdict outcome = expectation_judge(&self.by[each], measured);
        if (outcome > self.verdict) {
            self.verdict = outcome;
            self.worst = each;
        }
    }
    return self;
}

static bool has_slow_rank(const result *measured) {
    const json_t *blamed = json_object_get(measured->details, KEY_BLAMED);
    for (size_t i = 0; i < json_array_size(blamed); i++)
        if (props_is(json_array_get(blamed, i), KEY_KIND, "slow") &&
            props_is(json_array_get(blamed, i), KEY_VERDICT, verdict_name(VERDICT_FAIL)))
            return true;
    return false;
}

bool speed_fails(const run *record, const result *measured, const criteria *rules) {
    return has_rate(measured) &&
           (has_slow_rank(measured) || assess(record, measured, rules).verdict == VERDICT_FAIL);
}

static void record_references(result *measured, const assessment *found) {
    json_t *judged = json_object();
    for (reference each = 0; each < REFERENCE_COUNT; each++) {
        const expectation *target = &found->by[each];
        if (isnan(target->rate))
            continue;
        json_t *row = json_object();
        props_set_real(row, KEY_RATE, target->rate);
        props_set_text(row, KEY_UNIT, expectation_unit(target, measured));
        props_set_text(row, "basis", target->basis);
        props_set_text(row, KEY_VERDICT, verdict_name(expectation_judge(target, measured)));
        props_set(judged, reference_names[each], row);
        char *metric = xformat("of_%s", reference_names[each]);
        result_set_metric(measured, metric,
                          100 * expectation_measured(target, measured) / target->rate, "%");
        free(metric);
    }
    props_set(measured->details, "judged", judged);
}

static void report_slow(run *record, const result *measured, const assessment *found) {
    const expectation *target = &found->by[found->worst];
    double clock = isnan(target->clock_mhz) ? found->by[BY_SIBLINGS].clock_mhz : target->clock_mhz;
    diagnosis why = target->is_of_all_reduce ? cause_of_slow_all_reduce(record)
                                             : cause_find(record, measured, target->rate, clock);
    const cause_text *text = cause_describe(why.cause);
    double rate = expectation_measured(target, measured), lost = 100 * (1 - rate / target->rate);
    char *title = target->is_of_all_reduce ? xstrdup("all-reduce") : likeness_title(measured);
    char *reasons = cause_explain(&why);
    finding *added =
        run_add_finding(record, found->verdict, found->worst == BY_BASELINE ? "drift" : "slow",
                        measured->device, "%s: %s %s is %.1f%% under %s (%s). %s", title,
                        format_number(rate).text, expectation_unit(target, measured), lost,
                        format_number(target->rate).text, target->basis, reasons);
    summary_set_brief(added, "%s %.0f%% slow: %s", title, lost, text->words);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, text->name);
    props_set_text(added->details, KEY_AGAINST, reference_names[found->worst]);
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, lost);
    props_set_real(added->details, "clock_lost_percent", why.clock_lost);
    props_set_real(added->details, "per_clock_lost_percent", why.per_clock_lost);
    free(reasons);
    free(title);
}

/* A GPU that is too slow only now and then is not a healthy one. */
static void report_first_attempt(run *record, const result *second) {
    const json_t *kept = json_object_get(second->details, KEY_FIRST_ATTEMPT);
    if (!props_bool(kept, KEY_TOO_SLOW))
        return;
    result first = *second;
    first.rate.median = props_real(kept, KEY_RATE);
    first.sensors = json_object_get(kept, KEY_SENSORS);
    diagnosis why = cause_find(record, &first, second->rate.median, cause_clock_mhz(second));
    char *title = likeness_title(second), *reasons = cause_explain(&why);
    finding *added =
        run_add_finding(record, VERDICT_WARN, "slow", second->device,
                        "%s: the first attempt was too slow, at %s %s, and the second %s. %s",
                        title, format_number(first.rate.median).text, second->unit,
                        has_rate(second) ? "was not" : "gave no rate", reasons);
    summary_set_brief(added, "%s was too slow once: %s", title, cause_describe(why.cause)->words);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, cause_describe(why.cause)->name);
    props_set_text(added->details, KEY_AGAINST, SPEED_FIRST_ATTEMPT);
    free(reasons);
    free(title);
}

/* These list the cases that had no reference, and the GPUs that the table of models lacks. */
typedef struct gaps {
    json_t *cases, *models;
} gaps;

static void collect_gaps(const run *record, result *measured, const assessment *found, gaps *self) {
    if (!isnan(found->by[BY_BASELINE].rate) || !isnan(found->by[BY_LIMIT].rate))
        return;
    const expectation *by_model = &found->by[BY_MODEL];
    if (by_model->is_floor)
        list_add_once(self->models, props_text(run_device(record, measured->device), KEY_NAME));
    if (!isnan(by_model->rate))
        return;
    if (expectation_depends_on_machine(record, measured)) {
        result_label(measured, "no figure for this machine's links");
        return;
    }
    char *title = likeness_group_title(measured);
    list_add_once(self->cases, title);
    free(title);
    result_label(measured, "unjudged%s",
                 isnan(found->by[BY_SIBLINGS].rate) ? "" : " but for its siblings");
}

#define OWN_FIGURES_ADVICE                                                                         \
    "To add your own figures, save a run of a healthy machine and give it as --baseline, or list " \
    "the least rates in a --limits file"

static void report_gaps(run *record, const gaps *self) {
    char *names = list_join(self->models, ", "), *cases = list_join(self->cases, ", ");
    if (names) {
        finding *added =
            run_add_finding(record, VERDICT_WARN, "config", NULL,
                            "gemmbench has no figures for %s, so its products were held "
                            "only to the least that its architecture should give. %s",
                            names, OWN_FIGURES_ADVICE);
        summary_set_brief(added, "correct, but no figures for %s", names);
    }
    if (cases) {
        finding *added = run_add_finding(record, VERDICT_WARN, "config", NULL,
                                         "the speed of %s is unjudged, because there is no "
                                         "reference for this device, type and size. %s",
                                         cases, OWN_FIGURES_ADVICE);
        summary_set_brief(added, "correct, but unjudged: %s", cases);
    }
    free(cases);
    free(names);
}

static void report_unmatched_limit(run *record, const json_t *row) {
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (each->status != RESULT_SKIPPED &&
            limit_applies(row, likeness_device(record, each), each))
            return;
    }
    bool elsewhere = limit_is_for_other_model(row, record);
    run_add_finding(record, elsewhere ? VERDICT_WARN : VERDICT_INCOMPLETE, "config", NULL,
                    "%s: this limit matches nothing %s", limit_expectation(row).basis,
                    elsewhere ? "here: it is for another model" : "that was measured");
}

void speed_judge(run *record, const criteria *rules) {
    gaps missing = {json_array(), json_array()};
    bool measured_any = false, baseline_used = false;
    for (size_t i = 0; i < record->result_count; i++) {
        result *each = record->results[i];
        if (!has_rate(each)) {
            report_first_attempt(record, each);
            continue;
        }
        assessment found = assess(record, each, rules);
        record_references(each, &found);
        if (found.verdict != VERDICT_PASS)
            report_slow(record, each, &found);
        if (found.verdict != VERDICT_FAIL && !has_slow_rank(each))
            report_first_attempt(record, each);
        if (rules->warn_unjudged)
            collect_gaps(record, each, &found, &missing);
        else if (found.by[BY_MODEL].is_floor)
            result_label(
                each, "no figures for this model; check takes your own as --baseline or --limits");
        measured_any = true;
        baseline_used = baseline_used || !isnan(found.by[BY_BASELINE].rate);
    }
    for (size_t i = 0; i < json_array_size(rules->limits); i++)
        report_unmatched_limit(record, json_array_get(rules->limits, i));
    if (rules->baseline_count > 0 && measured_any && !baseline_used)
        run_add_finding(record, VERDICT_INCOMPLETE, "config", NULL,
                        "the baseline has no result like any of these: it must be of the same "
                        "model, level and options");
    report_gaps(record, &missing);
    json_decref(missing.models);
    json_decref(missing.cases);
}
