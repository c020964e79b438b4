#include "judge/node/speed.h"

#include "base/alloc.h"
#include "base/units.h"
#include "judge/likeness.h"
#include "judge/node/cause.h"
#include "judge/node/limit.h"
#include "judge/node/references/references.h"
#include "judge/node/summary.h"

#include <stdlib.h>
#include <string.h>

/* If two references give the same verdict, the finding quotes the first. */
typedef enum reference { BY_LIMIT, BY_SIBLINGS, BY_BASELINE, BY_MODEL, REFERENCE_COUNT } reference;

static const char *const reference_names[] = {SPEED_LIMIT, SPEED_BY_SIBLINGS, SPEED_BASELINE,
                                              SPEED_MODEL};

typedef struct assessment {
    expectation by[REFERENCE_COUNT];
    reference worst;
    verdict verdict;
} assessment;

static assessment assess(const run *record, const result *measured, const criteria *rules) {
    assessment self = {
        .by = {
            [BY_LIMIT] = expectation_by_limits(record, measured, rules->limits),
            [BY_SIBLINGS] =
                rules->skip_siblings ? EXPECTATION_NONE : expectation_by_siblings(record, measured),
            [BY_BASELINE] = expectation_by_baselines(record, measured, rules->baseline_index),
            [BY_MODEL] =
                rules->skip_model ? EXPECTATION_NONE : expectation_by_model(record, measured),
        }};
    for (reference each = 0; each < REFERENCE_COUNT; each++) {
        if (each != BY_BASELINE && !result_is_speed_test(measured))
            self.by[each] = EXPECTATION_NONE;
        verdict outcome = expectation_judge(&self.by[each], measured);
        if (outcome > self.verdict) {
            self.verdict = outcome;
            self.worst = each;
        }
    }
    return self;
}

/* A BLAS on the wrong kernel says nothing about the hardware, unless a baseline ran the same one.
 */
static bool is_judged(const run *record, const result *measured, const criteria *rules) {
    return result_is_speed_test(measured) ||
           (result_has_rate(measured) && props_bool(measured->details, KEY_BESIDE_NATIVE) &&
            !isnan(assess(record, measured, rules).by[BY_BASELINE].rate));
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
    return result_has_rate(measured) && is_judged(record, measured, rules) &&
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
        props_set_real(row, KEY_FAIL_BELOW, target->fail_below);
        props_set_text(row, KEY_BASIS, target->basis);
        props_set_text(row, KEY_VERDICT, verdict_name(expectation_judge(target, measured)));
        props_set(judged, reference_names[each], row);
        char *metric = xformat("of_%s", reference_names[each]);
        result_set_metric(measured, metric,
                          100 * expectation_measured(target, measured) / target->rate, "%");
        free(metric);
    }
    props_set(measured->details, KEY_JUDGED, judged);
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
    const char *unit = expectation_unit(target, measured);
    finding *added = run_add_finding(
        record, found->verdict, found->worst == BY_BASELINE ? "drift" : "slow", measured->device,
        "%s: %s; expected %s %s (%s), so it is %.1f%% slow. %s", title,
        format_rate(rate, unit).text, found->worst == BY_LIMIT ? "at least" : "about",
        format_rate_beside(target->rate, rate, unit).text, target->basis, lost, reasons);
    summary_set_brief(added, "is %.0f%% slow %s (%s)", lost, cause_because(why.cause), title);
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
    first.metrics = json_object_get(kept, KEY_METRICS);
    first.sensors = json_object_get(kept, KEY_SENSORS);
    diagnosis why = cause_find(record, &first, result_speed(second), cause_clock_mhz(second));
    char *title = likeness_title(second), *reasons = cause_explain(&why);
    finding *added =
        run_add_finding(record, VERDICT_WARN, "slow", second->device,
                        "%s: the first attempt was too slow, at %s, and the second %s. %s", title,
                        format_rate(result_speed(&first), second->unit).text,
                        result_has_rate(second) ? "was not" : "gave no rate", reasons);
    summary_set_brief(added, "was too slow once %s (%s)", cause_because(why.cause), title);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, cause_describe(why.cause)->name);
    props_set_text(added->details, KEY_AGAINST, SPEED_FIRST_ATTEMPT);
    free(reasons);
    free(title);
}

static void label_unjudged(result *measured, const assessment *found) {
    props_set_bool(measured->details, KEY_UNJUDGED, true);
    result_label(measured, "unjudged%s",
                 isnan(found->by[BY_SIBLINGS].rate) ? "" : " but for its siblings");
}

/* A run that does not warn of gaps still says in each GPU's burn what its speed was not held to,
 * since a pass would otherwise seem to vouch for that speed. */
static void label_gaps(const run *record, result *measured, const assessment *found) {
    const expectation *by_model = &found->by[BY_MODEL];
    if (by_model->is_floor)
        result_label(measured,
                     "no figures for this model; check takes your own as --baseline or --limits");
    else if (isnan(by_model->rate) && strcmp(measured->benchmark, BENCHMARK_BURN) == 0 &&
             props_is(likeness_device(record, measured), KEY_KIND, "gpu"))
        label_unjudged(measured, found);
}

/* These list the cases that had no reference, and the GPUs that the table of models lacks. */
typedef struct gaps {
    json_t *cases, *models;
} gaps;

static void collect_gaps(const run *record, result *measured, const assessment *found, gaps *self) {
    if (!isnan(found->by[BY_BASELINE].rate) || !isnan(found->by[BY_LIMIT].rate))
        return;
    const expectation *by_model = &found->by[BY_MODEL];
    if (by_model->is_floor) {
        list_add_once(self->models, props_text(run_device(record, measured->device), KEY_NAME));
        props_set_bool(measured->details, KEY_UNJUDGED, true);
    }
    if (!isnan(by_model->rate))
        return;
    if (expectation_depends_on_machine(record, measured)) {
        result_label(measured, "no figure for this machine's links");
        return;
    }
    char *title = likeness_group_title(measured);
    list_add_once(self->cases, title);
    free(title);
    label_unjudged(measured, found);
}

#define OWN_FIGURES_ADVICE                                                                         \
    "To add your own figures, save a run of a healthy machine and give it as --baseline, or list " \
    "the least rates in a --limits file"

static void report_gaps(run *record, const gaps *self) {
    char *names = list_join(self->models, ", "), *cases = list_join(self->cases, ", ");
    if (names) {
        finding *added = run_add_finding(
            record, VERDICT_WARN, "config", NULL,
            "speed only roughly checked: gemmbench has no figures for %s, so it expected "
            "only the least that its architecture should give. %s",
            names, OWN_FIGURES_ADVICE);
        summary_set_brief(added, "speed only roughly checked: no figures for %s", names);
    }
    if (cases) {
        finding *added = run_add_finding(
            record, VERDICT_WARN, "config", NULL,
            "speed not checked: there is no reference for %s on this device at this size. %s",
            cases, OWN_FIGURES_ADVICE);
        size_t count = json_array_size(self->cases);
        if (count == 1)
            summary_set_brief(added, "speed not checked: there is no reference for %s", cases);
        else
            summary_set_brief(
                added, "speed not checked: there is no reference for %zu of the tests", count);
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
    finding *added =
        run_add_finding(record, elsewhere ? VERDICT_WARN : VERDICT_INCOMPLETE, "config", NULL,
                        "%s: this limit matches nothing %s", expectation_of_limit(row).basis,
                        elsewhere ? "here: it is for another model" : "that was measured");
    summary_set_brief(added, "a limit matches nothing that was measured");
}

bool speed_judge_each(run *record, const criteria *rules) {
    gaps missing = {json_array(), json_array()};
    bool measured_any = false, baseline_used = false;
    for (size_t i = 0; i < record->result_count; i++) {
        result *each = record->results[i];
        if (!is_judged(record, each, rules))
            continue;
        if (!result_has_rate(each)) {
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
        else
            label_gaps(record, each, &found);
        measured_any = true;
        baseline_used = baseline_used || !isnan(found.by[BY_BASELINE].rate);
    }
    for (size_t i = 0; i < json_array_size(rules->limits); i++)
        report_unmatched_limit(record, json_array_get(rules->limits, i));
    report_gaps(record, &missing);
    json_decref(missing.models);
    json_decref(missing.cases);
    return measured_any && !baseline_used;
}

/* Returns the library if a run's BLAS was on the wrong kernel, "" if it was not, and NULL if the
 * run has no rate from a BLAS. */
static const char *wrong_kernel_of(const run *record) {
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (result_has_rate(each) && each->library && each->engine &&
            strcmp(each->engine, "blas") == 0)
            return props_bool(each->details, KEY_OLD_BLAS_KERNEL) ? each->library : "";
    }
    return NULL;
}

/* Other results may match the baseline, which would hide that the BLAS's products do not. */
static void report_other_kernel(run *record, const criteria *rules) {
    const char *ours = wrong_kernel_of(record);
    bool differs = false;
    for (size_t i = 0; ours && i < rules->baseline_count; i++) {
        const char *theirs = wrong_kernel_of(rules->baselines[i]);
        if (theirs && strcmp(theirs, ours) == 0)
            return;
        differs = differs || theirs;
    }
    if (!differs)
        return;
    finding *added =
        run_add_finding(record, VERDICT_WARN, "config", NULL,
                        "the BLAS's products were not compared with the baseline, because %s",
                        *ours ? "the BLAS now runs a wrong kernel that the baseline did not"
                              : "the baseline ran a wrong BLAS kernel: save a new one");
    summary_set_brief(added, "the BLAS ran another kernel than in the baseline");
}

void speed_judge(run *record, const criteria *rules) {
    report_other_kernel(record, rules);
    if (speed_judge_each(record, rules) && rules->baseline_count > 0)
        run_add_finding(record, VERDICT_INCOMPLETE, "config", NULL,
                        "the baseline has no result like any of these: it must be of the same "
                        "model, level and options");
}
