#include "measure/measure.h"

#include "base/alloc.h"
#include "measure/journal.h"
#include "measure/sampler.h"
#include "measure/trial.h"

#include <math.h>
#include <stdlib.h>

static void override_sampling(const sampling_overrides *asked, bench_case *spec) {
    sampling *rule = &spec->sampling;
    if (rule->is_fixed)
        return;
    if (asked->has_warmup) {
        rule->warmup = asked->warmup;
        /* The count replaces an ordinary warm-up, but not the load that makes a rate sustained. */
        if (rule->warmup_seconds <= spec->benchmark->sampling.warmup_seconds)
            rule->warmup_seconds = 0;
    }
    if (asked->min_iters)
        rule->min_iters = asked->min_iters;
    if (asked->has_min_seconds)
        rule->min_seconds = fmax(asked->min_seconds, rule->is_duration ? rule->min_seconds : 0);
    if (asked->max_noise > 0) {
        rule->max_noise = asked->max_noise;
        rule->max_seconds = asked->max_seconds;
    }
    if (asked->iterations && !(rule->is_duration && asked->keeps_duration))
        rule->iterations = asked->iterations;
    else if (asked->min_iters || asked->has_min_seconds || asked->max_noise > 0)
        rule->iterations = 0;
}

/* The least time for which a group keeps its devices at work. */
static double planned_seconds(const measure_context *self, case_group group) {
    double longest = 0;
    for (size_t i = 0; i < group.count; i++) {
        bench_case spec = *group.cases[i];
        override_sampling(&self->sampling, &spec);
        longest = fmax(longest, sampler_least_seconds(&spec.sampling));
    }
    return longest;
}

typedef struct group_progress {
    measure_context *context;
    const plan *cases;
    size_t index;
} group_progress;

static void show_progress(const group_progress *progress, const case_view *views, size_t count) {
    measure_context *self = progress->context;
    const plan *cases = progress->cases;
    double own = planned_seconds(self, plan_group(cases, progress->index)), later = 0;
    /* Only a long run says how much time is left, since short cases spend most of theirs on
     * setting up and verifying. */
    for (size_t i = progress->index + 1; self->refreshes && i < cases->group_count; i++)
        later += planned_seconds(self, plan_group(cases, i));
    case_view *shown = xcalloc(count, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        shown[i] = views[i];
        shown[i].trouble = fault_log_worst(&self->faults, views[i].so_far->device);
        shown[i].seconds_left = self->refreshes ? own * (1 - views[i].fraction) + later : NAN;
    }
    self->observer.show_progress(self->observer.context, cases->group_starts[progress->index],
                                 cases->count, shown, count);
    free(shown);
}

static void observe(void *argument, const case_view *views, size_t count) {
    const group_progress *progress = argument;
    journal_watch_group(progress->context, views, count);
    if (progress->context->observer.show_progress)
        show_progress(progress, views, count);
}

static result **list_as_skipped(case_group group) {
    result **results = xcalloc(group.count, sizeof *results);
    for (size_t i = 0; i < group.count; i++) {
        results[i] = trial_blank_result(group.cases[i]);
        xreplace(&results[i]->engine, props_text(group.cases[i]->settings, SETTING_ENGINE));
        result_reject(results[i], RESULT_SKIPPED, "dry run");
    }
    return results;
}

result **measure_group(measure_context *self, const plan *cases, size_t index) {
    case_group group = plan_group(cases, index);
    plan adjusted = {0}; /* the caller's cases stay as they are, and can be measured again */
    for (size_t i = 0; i < group.count; i++) {
        override_sampling(&self->sampling, plan_add_copy(&adjusted, group.cases[i]));
        measure_list_device(self, group.cases[i]->device);
    }
    plan_join(&adjusted, 0);
    journal_begin_group(self, group);
    group_progress progress = {self, cases, index};
    result **results = self->dry_run ? list_as_skipped(group)
                                     : runner_measure(plan_group(&adjusted, 0), observe, &progress);
    plan_clear(&adjusted);
    if (index + 1 == cases->group_count)
        measure_end_progress(self);
    journal_end_group(self, results, group.count);
    return results;
}

static bool shares_time(const bench_case *one, const bench_case *other) {
    return one->lengthen && other->lengthen && one->device == other->device;
}

/* Divides the time of a skipped case among those from `first` on that share a duration with it. */
static void pass_time_on(plan *cases, const bench_case *skipped, size_t first) {
    double seconds = skipped->sampling.warmup_seconds + skipped->sampling.min_seconds;
    size_t heirs = 0;
    for (size_t i = first; i < cases->count; i++)
        heirs += shares_time(skipped, cases->cases[i]);
    for (size_t i = first; i < cases->count; i++)
        if (shares_time(skipped, cases->cases[i]))
            cases->cases[i]->lengthen(cases->cases[i], seconds / (double)heirs);
}

static plan copy_of(const plan *cases) {
    plan copy = {0};
    for (size_t i = 0; i < cases->group_count; i++) {
        case_group group = plan_group(cases, i);
        for (size_t j = 0; j < group.count; j++)
            plan_add_copy(&copy, group.cases[j]);
        plan_join(&copy, cases->group_starts[i]);
    }
    return copy;
}

status measure_plan(measure_context *self, const plan *cases) {
    status outcome = plan_check_size(cases);
    if (outcome != STATUS_OK)
        return outcome;
    plan own = copy_of(cases);
    for (size_t i = 0; i < own.group_count; i++) {
        case_group group = plan_group(&own, i);
        result **results = measure_group(self, &own, i);
        for (size_t j = 0; j < group.count; j++) {
            if (group.cases[j]->lengthen && results[j]->status == RESULT_SKIPPED && !self->dry_run)
                pass_time_on(&own, group.cases[j], own.group_starts[i] + group.count);
            run_add_result(self->record, results[j]);
        }
        free(results);
    }
    plan_clear(&own);
    return STATUS_OK;
}
