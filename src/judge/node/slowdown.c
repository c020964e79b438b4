#include "judge/node/slowdown.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/node/references/references.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"

#include <stdlib.h>
#include <string.h>

/* One result, among those that were measured at the same time. */
typedef struct subject {
    run *record;
    const criteria *rules;
    result *const *group;
    size_t count;
    const result *measured;
    const json_t *entry; /* of its device */
} subject;

static bool is_sibling(const subject *self, const result *other) {
    const json_t *entry = run_device(self->record, other->device);
    return !self->rules->skip_siblings && other != self->measured &&
           evidence_same_model(self->entry, entry) &&
           props_int(self->entry, KEY_UNITS, 0) == props_int(entry, KEY_UNITS, 0) &&
           algorithm_is_same(self->measured, other) &&
           !evidence_timer_in_doubt(self->record, other->device);
}

/* Returns the median of a figure over the siblings that have it, or NaN. */
static double of_siblings(const subject *self, double (*figure)(const result *, const json_t *),
                          const json_t *stretch) {
    double *values = xcalloc(self->count, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (is_sibling(self, self->group[i]) &&
            !isnan(values[count] = figure(self->group[i], stretch)))
            count++;
    double median = stats_median(values, count);
    free(values);
    return median;
}

static double point_of(const result *measured, const char *series, size_t index) {
    const json_t *values = json_object_get(json_object_get(measured->series, series), KEY_VALUES);
    return json_is_number(json_array_get(values, index))
               ? json_number_value(json_array_get(values, index))
               : NAN;
}

/* Returns a result's mean rate during another's stretch, or NaN if its series covers less than
 * half of that time. The rate counts a stall of the host wherever in the work it fell. */
static double rate_during(const result *measured, const json_t *stretch) {
    double from = props_real(stretch, KEY_AT_SECONDS), length = props_real(stretch, KEY_SECONDS);
    double start = 0, end, sum = 0, covered = 0;
    for (size_t i = 0; !isnan(end = point_of(measured, KEY_TIME, i)); i++, start = end) {
        double overlap = fmax(0, fmin(end, from + length) - fmax(start, from));
        sum += overlap * point_of(measured, KEY_RATE, i);
        covered += overlap;
    }
    return covered >= length / 2 ? sum / covered : NAN;
}

static bool has_sibling_without_dips(const subject *self) {
    for (size_t i = 0; i < self->count; i++)
        if (is_sibling(self, self->group[i]) && self->group[i]->status != RESULT_WRONG &&
            props_int(self->group[i]->details, KEY_DIPS, -1) == 0)
            return true;
    return false;
}

/* Returns the share of its fastest speed that a healthy GPU may have kept. Its power limit
 * lowers its clock, and without the throttle reasons, the limit may have done so unseen. */
static double allowance(const subject *self, const result *slow, const json_t *stretch) {
    const architecture *family = architecture_of(evidence_spec(self->entry).capability);
    double clock = cause_clock_mhz(slow) / props_real(stretch, KEY_FASTEST_CLOCK_MHZ);
    if (evidence_only_capped(slow))
        return fmin(1, fmax(clock, CAPPED_CLOCK_SHARE_AT_LOW_POWER));
    if (evidence_knows_throttle(slow))
        return 1;
    return fmin(1, fmax(clock, family && family->is_low_power ? CAPPED_CLOCK_SHARE_AT_LOW_POWER
                                                              : CAPPED_CLOCK_SHARE));
}

static verdict judge_gpu(const subject *self, const result *slow, const json_t *stretch,
                         double siblings) {
    double speed = slow->rate.median;
    double share = speed / props_real(stretch, KEY_FASTEST) / allowance(self, slow, stretch);
    bool lasts = props_real(stretch, KEY_SECONDS) >= LASTING_SECONDS;
    if (props_bool(stretch, KEY_IS_DIP)) {
        bool recurs =
            props_int(slow->details, KEY_DIPS, 0) >= MOST_DIPS && has_sibling_without_dips(self);
        bool froze = lasts && !(speed >= DIP_SHARE * siblings);
        return share >= DIP_SHARE ? VERDICT_PASS : recurs || froze ? VERDICT_FAIL : VERDICT_WARN;
    }
    expectation model =
        self->rules->skip_model ? EXPECTATION_NONE : expectation_by_model(self->record, slow);
    bool is_behind = speed < LIKE_FAIL_SHARE * siblings ||
                     props_real(stretch, KEY_MULTIPLYING) < model.fail_below;
    if (share < PAST_FAIL_SHARE || (is_behind && lasts))
        return VERDICT_FAIL;
    return share < PAST_WARN_SHARE || is_behind ? VERDICT_WARN : VERDICT_PASS;
}

/* Other processes can slow a healthy CPU down, so it fails only if they did not. */
static verdict judge_cpu(const result *slow, const json_t *stretch, cause why) {
    double share = slow->rate.median / props_real(stretch, KEY_FASTEST);
    if (props_bool(stretch, KEY_IS_DIP) || share >= CPU_PAST_WARN_SHARE)
        return VERDICT_PASS;
    bool had_its_cores =
        why != CAUSE_CPU_QUOTA && props_real(slow->sensors, KEY_BUSY_CORES) >=
                                      STARVED_SHARE * props_real(slow->params, KEY_THREADS);
    return share < CPU_PAST_FAIL_SHARE && had_its_cores &&
                   props_real(stretch, KEY_SECONDS) >= LASTING_SECONDS
               ? VERDICT_FAIL
               : VERDICT_WARN;
}

static void report(const subject *self, const json_t *stretch, verdict outcome, double siblings,
                   const diagnosis *why) {
    const result *measured = self->measured;
    double speed = props_real(stretch, KEY_BUSY_RATE), fastest = props_real(stretch, KEY_FASTEST);
    double at = props_real(stretch, KEY_AT_SECONDS), lost = 100 * (1 - speed / fastest);
    long long dips =
        props_bool(stretch, KEY_IS_DIP) ? props_int(measured->details, KEY_DIPS, 0) : 0;
    char *title = likeness_title(measured), *reasons = cause_explain(why);
    char *others = isnan(siblings) ? xstrdup("")
                                   : xformat(" Its siblings ran at %s meanwhile.",
                                             format_rate(siblings, measured->unit).text);
    char *count = dips > 1 ? xformat(" It dipped %lld times.", dips) : xstrdup("");
    finding *added = run_add_finding(self->record, outcome, "slow", measured->device,
                                     "%s slowed at %s (%s) for %s: %s; expected about %s (its own "
                                     "fastest), so it was %.0f%% slow.%s%s %s",
                                     title, format_seconds(at).text, props_text(stretch, KEY_TIME),
                                     format_seconds(props_real(stretch, KEY_SECONDS)).text,
                                     format_rate(speed, measured->unit).text,
                                     format_rate_beside(fastest, speed, measured->unit).text, lost,
                                     others, count, reasons);
    added->event = xformat("%s slowed at %.3f", title, at);
    summary_set_brief(added, "slowed by %.0f%% %s (after %s of %s)", lost,
                      cause_because(why->cause), format_seconds(at).text, title);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, cause_describe(why->cause)->name);
    props_set_text(added->details, KEY_AGAINST, SPEED_OWN_PAST);
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, lost);
    props_set_text(added->details, KEY_TIME, props_text(stretch, KEY_TIME));
    props_set_real(added->details, KEY_AT_SECONDS, at);
    props_set_real(added->details, KEY_SECONDS, props_real(stretch, KEY_SECONDS));
    free(count);
    free(others);
    free(reasons);
    free(title);
}

static verdict judge_stretch(const subject *self, const json_t *stretch) {
    result slow = *self->measured; /* the stretch, as if it were a result of its own */
    slow.status = RESULT_OK;
    slow.rate.median = props_real(stretch, KEY_BUSY_RATE);
    slow.metrics = NULL;
    slow.sensors = json_object_get(stretch, KEY_SENSORS);
    bool on_cpu = props_is(self->entry, KEY_KIND, "cpu");
    double siblings = of_siblings(self, rate_during, stretch);
    diagnosis why = cause_find(self->record, &slow, props_real(stretch, KEY_FASTEST),
                               props_real(stretch, KEY_FASTEST_CLOCK_MHZ));
    verdict outcome =
        on_cpu ? judge_cpu(&slow, stretch, why.cause) : judge_gpu(self, &slow, stretch, siblings);
    /* A virtual GPU takes turns with others. */
    if (outcome == VERDICT_FAIL && evidence_is_virtual(self->entry))
        outcome = VERDICT_WARN;
    if (outcome != VERDICT_PASS)
        report(self, stretch, outcome, siblings, &why);
    return outcome;
}

static double busy_rate_of(const result *measured, const json_t *unused) {
    (void)unused;
    return result_has_rate(measured) ? props_real(measured->details, KEY_BUSY_RATE) : NAN;
}

static double rate_of(const result *measured, const json_t *unused) {
    (void)unused;
    return measured->rate.median;
}

static double speed_of(const result *measured, const json_t *unused) {
    (void)unused;
    return result_speed(measured);
}

static bool is_behind_in(const subject *self, double (*figure)(const result *, const json_t *)) {
    return figure(self->measured, NULL) < LIKE_FAIL_SHARE * of_siblings(self, figure, NULL);
}

/* Many brief slowdowns, or comparisons that are slow throughout, make no stretch and leave the
 * median speed alone, but they add up. A GPU whose median speed is low has a finding for that. */
static void judge_total(const subject *self) {
    const result *measured = self->measured;
    double own = busy_rate_of(measured, NULL);
    double siblings = isnan(own) ? NAN : of_siblings(self, busy_rate_of, NULL);
    double lost = 1 - own / siblings;
    if (!(lost * props_real(measured->details, KEY_BUSY_SECONDS) >= BEHIND_SECONDS) ||
        !is_behind_in(self, busy_rate_of) || !is_behind_in(self, rate_of) ||
        is_behind_in(self, speed_of))
        return;
    char *title = likeness_title(measured);
    finding *added = run_add_finding(
        self->record, evidence_is_virtual(self->entry) ? VERDICT_WARN : VERDICT_FAIL, "slow",
        measured->device,
        "%s: %s over the whole burn; expected about %s (the median of its siblings), so it is "
        "%.0f%% slow, though its products mostly kept their speed. Its series shows whether it "
        "slowed now and then; if not, test its memory's speed with gemmbench kernel",
        title, format_rate(own, measured->unit).text,
        format_rate_beside(siblings, own, measured->unit).text, 100 * lost);
    summary_set_brief(added, "did %.0f%% less work than its siblings (%s)", 100 * lost, title);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, cause_describe(CAUSE_UNKNOWN)->name);
    props_set_text(added->details, KEY_AGAINST, SPEED_BY_SIBLINGS);
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, 100 * lost);
    free(title);
}

static double speed_after_idle(const result *measured, const json_t *unused) {
    (void)unused;
    return result_metric(measured, KEY_AFTER_IDLE);
}

/* No figure was found for how fast a healthy GPU ramps up, so only siblings are a reference. */
static void judge_ramp(const subject *self) {
    double own = speed_after_idle(self->measured, NULL);
    double siblings = isnan(own) ? NAN : of_siblings(self, speed_after_idle, NULL);
    if (!(own < RAMP_WARN_SHARE * siblings && own < RAMP_WARN_SHARE * result_speed(self->measured)))
        return;
    char *title = likeness_title(self->measured);
    finding *added = run_add_finding(
        self->record, VERDICT_WARN, "slow", self->measured->device,
        "%s: it is slow to ramp up, and starts a pulse at %s, where its siblings start at %s; "
        "compare its clocks, persistence mode and VBIOS with theirs",
        title, format_rate(own, self->measured->unit).text,
        format_rate_beside(siblings, own, self->measured->unit).text);
    summary_set_brief(added, "is slow to ramp up after idle");
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, "slow_ramp");
    props_set_text(added->details, KEY_AGAINST, SPEED_OWN_PAST);
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, 100 * (1 - own / siblings));
    free(title);
}

/* A finding of a slowdown says why the times vary, and measuring again is not its remedy. */
static void withdraw_doubts(result *slowed) {
    for (size_t i = json_array_size(slowed->warnings); i-- > 0;) {
        const char *text = json_string_value(json_array_get(slowed->warnings, i));
        if (text && (strstr(text, WARNING_NOISY) || strstr(text, WARNING_UNSTEADY)))
            require_zero(json_array_remove(slowed->warnings, i), "json_array_remove");
    }
}

void slowdown_judge(run *record, result *const *results, size_t count, const criteria *rules) {
    for (size_t i = 0; i < count; i++) {
        subject self = {record, rules,      results,
                        count,  results[i], run_device(record, results[i]->device)};
        const json_t *stretches = json_object_get(results[i]->details, KEY_SLOWDOWNS);
        bool has_failed = false;
        size_t earlier = record->finding_count;
        for (size_t j = 0; j < json_array_size(stretches); j++)
            has_failed |= judge_stretch(&self, json_array_get(stretches, j)) == VERDICT_FAIL;
        if (!has_failed)
            judge_total(&self);
        if (record->finding_count > earlier)
            withdraw_doubts(results[i]);
        judge_ramp(&self);
    }
}
