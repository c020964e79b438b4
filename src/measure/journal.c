#include "measure/journal.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "measure/trial.h"
#include "record/verdict.h"
#include "record/wrong.h"
#include "thread/stop.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REFRESH_SECONDS 4.0
#define REVIEW_SECONDS 0.25
/* After a save, the end of a case does not cause another for this many times as long as the save
 * took. A sweep of very many short cases therefore spends little of its time on saving. */
#define SAVE_SPACING 10
/* A start that takes longer than this may have hung, so an earlier run's file must not stand. */
#define SLOW_START_SECONDS 1.0

/* The finding is about the case's device, unless the result names a culprit of its own. */
static void report_wrong(run *record, const result *wrong) {
    const char *type = props_text(wrong->params, KEY_DTYPE);
    finding *found =
        run_add_finding(record, VERDICT_WRONG, "wrong", wrong->device, "%s%s%s: %s",
                        type ? type : "", type ? " " : "", wrong->benchmark, wrong->reason);
    found->event = xstrdup(found->message);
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
    wrong_describe(found, wrong);
}

static void judge_group(const measure_context *context, run *record, result *const *results,
                        size_t count) {
    for (size_t i = 0; i < count; i++)
        if (results[i]->status == RESULT_WRONG)
            report_wrong(record, results[i]);
    if (context->reviewer.judge_group)
        context->reviewer.judge_group(context->reviewer.context, record, results, count);
}

/* Returns whether the fault was news. */
static bool log_fault(measure_context *context, const finding *found) {
    bool is_news = fault_log_add(&context->faults, found);
    if (is_news && context->observer.log_fault)
        context->observer.log_fault(context->observer.context, found);
    return is_news;
}

static bool log_findings(measure_context *context, const run *record) {
    bool any = false;
    for (size_t i = 0; context->reviewer.judge_node && i < record->finding_count; i++)
        if (record->findings[i]->event && record->findings[i]->device)
            any = log_fault(context, record->findings[i]) || any;
    return any;
}

/* A case that ended in an error has no finding, but it is news while other cases go on for hours.
 * A run that is being stopped ends all its cases, which is no news. Returns when the error was
 * first seen, or else the present time. */
static utc_text log_error(measure_context *context, const result *ended) {
    utc_text seen = clock_utc();
    if (!context->reviewer.judge_node || ended->status != RESULT_ERROR || stop_reason())
        return seen;
    finding found = {.verdict = VERDICT_INCOMPLETE,
                     .device = ended->device,
                     .message = xformat("%s: %s", ended->benchmark, ended->reason),
                     .details = json_object(),
                     .event = ended->reason};
    bool hung = props_is(ended->details, KEY_CUT_SHORT, CUT_SHORT_HUNG);
    props_set_text(found.details, KEY_BRIEF, hung ? "hung" : "could not run a test");
    log_fault(context, &found);
    snprintf(seen.text, sizeof seen.text, "%s", props_text(found.details, KEY_TIME));
    json_decref(found.details);
    free(found.message);
    return seen;
}

void journal_save_draft(measure_context *context, run *draft) {
    journal *self = &context->journal;
    double started = clock_now();
    draft->verdict = verdict_of(draft, true);
    if (draft->verdict < VERDICT_INCOMPLETE)
        draft->verdict = VERDICT_INCOMPLETE;
    if (context->observer.save_draft)
        context->observer.save_draft(context->observer.context, draft);
    /* These count from the end of the save, so that a slow disk leaves time to watch the
     * workers. */
    double now = clock_now();
    self->earliest_save = now + SAVE_SPACING * (now - started);
    self->next_refresh = now + REFRESH_SECONDS;
    self->has_saved = true;
    self->is_stale = false;
}

/* Judges the run together with the results in flight, logs what is new, and saves the draft if
 * there is a reason to. */
static void review(measure_context *context, result *const *in_flight, size_t count) {
    journal *self = &context->journal;
    double now = clock_now();
    bool is_due = !self->has_saved || (self->is_stale && now >= self->earliest_save) ||
                  (context->refreshes && now >= self->next_refresh);
    if (context->dry_run || !(is_due || (context->reviewer.judge_node && now >= self->next_review)))
        return;
    self->next_review = now + REVIEW_SECONDS;
    run draft = run_draft_of(context->record, in_flight, count);
    judge_group(context, &draft, in_flight, count);
    if (context->reviewer.judge_node)
        context->reviewer.judge_node(context->reviewer.context, &draft);
    if (log_findings(context, &draft) || is_due)
        journal_save_draft(context, &draft);
    run_draft_clear(&draft, context->record);
}

void journal_open(measure_context *context) {
    if (!context->journal.has_saved)
        review(context, NULL, 0);
}

void journal_attend(measure_context *context) {
    journal *self = &context->journal;
    if (self->first_wait == 0)
        self->first_wait = clock_now();
    if (!self->is_in_group &&
        (self->has_saved || clock_now() - self->first_wait > SLOW_START_SECONDS))
        review(context, NULL, 0);
}

/* The draft is saved before the cases start, so that saving does not disturb their timing. */
void journal_begin_group(measure_context *context, case_group group) {
    journal *self = &context->journal;
    result **blanks = xcalloc(group.count, sizeof *blanks);
    for (size_t i = 0; i < group.count; i++)
        blanks[i] = trial_blank_result(group.cases[i]);
    self->is_in_group = self->is_stale = true;
    self->ended = 0;
    review(context, blanks, group.count);
    for (size_t i = 0; i < group.count; i++)
        result_destroy(blanks[i]);
    free(blanks);
}

void journal_watch_group(measure_context *context, const case_view *views, size_t count) {
    journal *self = &context->journal;
    result **in_flight = xcalloc(count, sizeof *in_flight);
    size_t ended = 0;
    for (size_t i = 0; i < count; i++) {
        in_flight[i] = (result *)views[i].so_far;
        ended += views[i].has_ended;
        if (views[i].has_ended)
            log_error(context, views[i].so_far);
    }
    self->is_stale = self->is_stale || ended > self->ended;
    self->ended = ended;
    review(context, in_flight, count);
    free(in_flight);
}

/* The caller has yet to record the results, so the next draft is saved when the main thread next
 * waits or starts a group. */
void journal_end_group(measure_context *context, result *const *results, size_t count) {
    journal *self = &context->journal;
    size_t earlier = context->record->finding_count;
    judge_group(context, context->record, results, count);
    for (size_t i = 0; i < count; i++)
        if (!context->dry_run)
            props_set_text(results[i]->details, KEY_ENDED, log_error(context, results[i]).text);
    log_findings(context, context->record);
    self->is_in_group = false;
    self->is_stale = true;
    if (context->record->finding_count > earlier)
        self->earliest_save = 0;
}

void journal_note_findings(measure_context *context) {
    log_findings(context, context->record);
}
