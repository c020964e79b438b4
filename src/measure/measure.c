#include "measure/measure.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "measure/trial.h"
#include "record/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define REFRESH_SECONDS 4.0

static void override_sampling(const sampling_overrides *asked, bench_case *spec) {
    sampling *rule = &spec->sampling;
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

/* The saved run holds the recorded results and those in flight, and never says pass. */
static void refresh(measure_context *self, const case_view *views, size_t count) {
    run draft = *self->record;
    draft.results = xcalloc(draft.result_count + count, sizeof *draft.results);
    for (size_t i = 0; i < draft.result_count; i++)
        draft.results[i] = self->record->results[i];
    for (size_t i = 0; i < count; i++)
        draft.results[draft.result_count++] = (result *)views[i].so_far;
    draft.verdict = verdict_of(&draft, true);
    if (draft.verdict < VERDICT_INCOMPLETE)
        draft.verdict = VERDICT_INCOMPLETE;
    self->observer.save_unfinished(self->observer.context, &draft);
    free(draft.results);
    /* Counted from the end of the save, so that a slow disk leaves time to watch the workers. */
    self->next_refresh = clock_now() + REFRESH_SECONDS;
}

typedef struct group_progress {
    measure_context *context;
    size_t done, total;
} group_progress;

static void observe(void *argument, const case_view *views, size_t count) {
    const group_progress *progress = argument;
    measure_context *self = progress->context;
    if (self->observer.show_progress)
        self->observer.show_progress(self->observer.context, progress->done, progress->total, views,
                                     count);
    if (self->refreshes && self->observer.save_unfinished && clock_now() >= self->next_refresh)
        refresh(self, views, count);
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

/* The finding is about the case's device, unless the result names a culprit of its own. */
static void report_wrong(run *record, const result *wrong) {
    const char *type = props_text(wrong->params, KEY_DTYPE);
    finding *found =
        run_add_finding(record, VERDICT_WRONG, "wrong", wrong->device, "%s%s%s: %s",
                        type ? type : "", type ? " " : "", wrong->benchmark, wrong->reason);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(wrong->details, KEY_CULPRIT), key, value) {
        if (strcmp(key, KEY_HOST) == 0)
            xreplace(&found->host, json_string_value(value));
        else if (strcmp(key, KEY_DEVICE) == 0)
            xreplace(&found->device, json_string_value(value));
        else
            props_set(found->details, key, json_deep_copy(value));
    }
}

result **measure_group(measure_context *self, const plan *cases, size_t index) {
    case_group group = plan_group(cases, index);
    plan adjusted = {0}; /* the caller's cases stay as they are, and can be measured again */
    for (size_t i = 0; i < group.count; i++) {
        override_sampling(&self->sampling, plan_add_copy(&adjusted, group.cases[i]));
        measure_list_device(self, group.cases[i]->device);
    }
    plan_join(&adjusted, 0);
    if (index == 0)
        self->next_refresh = 0;
    group_progress progress = {self, cases->group_starts[index], cases->count};
    result **results = self->dry_run ? list_as_skipped(group)
                                     : runner_measure(plan_group(&adjusted, 0), observe, &progress);
    plan_clear(&adjusted);
    if (index + 1 == cases->group_count)
        measure_end_progress(self);
    for (size_t i = 0; i < group.count; i++)
        if (results[i]->status == RESULT_WRONG)
            report_wrong(self->record, results[i]);
    return results;
}

status measure_plan(measure_context *self, const plan *cases) {
    status outcome = plan_check_size(cases);
    for (size_t i = 0; outcome == STATUS_OK && i < cases->group_count; i++) {
        result **results = measure_group(self, cases, i);
        for (size_t j = 0; j < plan_group(cases, i).count; j++)
            run_add_result(self->record, results[j]);
        free(results);
    }
    return outcome;
}
