/* Gathers a device's findings and failed cases into faults. Those of one kind and cause are one
 * fault, however many cases and runs showed it, and what follows from a fault is a part of it. */
#include "report/layout/evidence/parts.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/node/summary.h"
#include "record/excerpt.h"
#include "report/layout/faults.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OTHER_SIGNS = 4 };

/* A sign is one finding, one failed case or one warning. It borrows its texts. */
typedef struct sign {
    verdict verdict;
    const char *kind, *cause;
    const char *message, *brief;
    const char *subject; /* the case that showed it, or NULL */
    const char *time;    /* or NULL */
    const char *remedy;  /* or NULL */
} sign;

typedef struct fault {
    char *key, *message;
    verdict verdict;
    const char *kind;
    /* This maps the subject of each sign to its short form, or to null for the sign that gave the
     * message. */
    json_t *signs;
    const char *first_time;
    size_t first_run, last_run, run_count;
    size_t repeating_run; /* the last run that showed it at its worst, and has a command */
} fault;

typedef struct fault_list {
    const run *const *runs;
    size_t run; /* the one that is being read */
    fault *items;
    size_t count;
} fault_list;

static fault *fault_of(fault_list *self, const sign *seen) {
    char *key = xformat("%d %s %s", seen->verdict > VERDICT_WARN, seen->kind,
                        seen->cause ? seen->cause : "");
    for (size_t i = 0; i < self->count; i++)
        if (strcmp(self->items[i].key, key) == 0) {
            free(key);
            return &self->items[i];
        }
    self->items = xgrow(self->items, self->count, sizeof *self->items);
    self->items[self->count] = (fault){.key = key,
                                       .kind = seen->kind,
                                       .signs = json_object(),
                                       .first_run = self->run,
                                       .repeating_run = self->run};
    return &self->items[self->count++];
}

static bool has_command(const run *record) {
    return json_object_get(excerpt_facts(record), KEY_REPEAT);
}

/* A comparison repeats the findings of the runs that it read, so it adds only what is new. */
static void add_sign(fault_list *self, sign seen) {
    const run *record = self->runs[self->run];
    fault *into = fault_of(self, &seen);
    if (into->first_run != self->run &&
        props_is(record->details, KEY_SUBCOMMAND, SUBCOMMAND_COMPARE))
        return;
    into->run_count += !into->run_count || into->last_run != self->run;
    into->last_run = self->run;
    if (has_command(record) && seen.verdict >= into->verdict)
        into->repeating_run = self->run;
    if (into->first_run == self->run && seen.time &&
        (!into->first_time || strcmp(seen.time, into->first_time) < 0))
        into->first_time = seen.time;
    const char *brief = seen.brief ? seen.brief : seen.message;
    const char *subject = seen.subject ? seen.subject : brief;
    if (!into->message || seen.verdict > into->verdict) {
        xreplace(&into->message, seen.message);
        text_append(&into->message, ". ", seen.remedy);
        into->verdict = seen.verdict;
        props_set(into->signs, subject, json_null());
    } else if (!json_object_get(into->signs, subject)) {
        props_set_text(into->signs, subject, brief);
    }
}

/* A case that was measured again went wrong when its first attempt ended. */
static const char *end_of(const result *measured) {
    const json_t *first = json_object_get(measured->details, KEY_FIRST_ATTEMPT);
    return props_text(props_bool(first, KEY_TOO_SLOW) ? json_object_get(first, KEY_DETAILS)
                                                      : measured->details,
                      KEY_ENDED);
}

static const char *time_of(const run *record, const finding *found) {
    const char *time = props_text(found->details, KEY_TIME);
    for (size_t i = 0; !time && i < record->result_count; i++) {
        const result *each = record->results[i];
        char *title = likeness_title(each);
        if (found->verdict == VERDICT_WRONG ? each->status == RESULT_WRONG
                                            : props_is(found->details, KEY_CASE, title))
            time = end_of(each);
        free(title);
    }
    return time;
}

/* Returns a sign of the same fault as the finding. */
static sign sign_like(const finding *origin) {
    return (sign){.verdict = origin->verdict,
                  .kind = origin->kind,
                  .cause = props_text(origin->details, KEY_CAUSE),
                  .message = origin->message,
                  .remedy = fault_remedy(origin)};
}

/* The origins are added first, so that theirs are the messages that are quoted. A failure that
 * follows from a mere warning counts as an origin. */
static void add_finding(fault_list *self, const finding *found, bool adds_origins) {
    const run *record = self->runs[self->run];
    const finding *origin = fault_origin(record, found);
    origin = origin->verdict < found->verdict ? found : origin;
    if ((origin == found) != adds_origins)
        return;
    sign seen = sign_like(origin);
    char *brief = props_text(found->details, KEY_BRIEF) ? summary_of_finding(found) : NULL;
    seen.brief = brief ? brief : found->message;
    seen.subject = props_text(found->details, KEY_CASE);
    seen.time = time_of(record, found);
    /* The tests of a GPU that could not be opened fail with the message of this finding. */
    if (strcmp(found->kind, "missing") == 0)
        seen.subject = found->message;
    if (origin == found || found->verdict != VERDICT_INCOMPLETE)
        add_sign(self, seen);
    free(brief);
}

static void add_result(fault_list *self, const result *measured, bool has_wrong_finding) {
    const finding *lost = fault_find(self->runs[self->run], measured->device, "lost");
    char *title = likeness_title(measured);
    const char *reason = measured->reason ? measured->reason : "no reason was saved";
    char *message = xformat("%s: %s", title, reason);
    sign seen = {.message = message, .subject = reason, .time = end_of(measured)};
    if (measured->status == RESULT_ERROR && lost) {
        seen = sign_like(lost);
        seen.brief = "its tests could not finish";
        seen.time = end_of(measured);
        add_sign(self, seen);
    } else if (measured->status == RESULT_ERROR ||
               (measured->status == RESULT_WRONG && !has_wrong_finding)) {
        seen.verdict = measured->status == RESULT_WRONG ? VERDICT_WRONG : VERDICT_INCOMPLETE;
        seen.kind = measured->status == RESULT_WRONG ? "wrong" : "missing";
        add_sign(self, seen);
    }
    for (size_t i = 0; i < json_array_size(measured->warnings); i++) {
        const char *text = json_string_value(json_array_get(measured->warnings, i));
        if (text)
            add_sign(self, (sign){.verdict = VERDICT_WARN,
                                  .kind = "warning",
                                  .message = text,
                                  .time = seen.time});
    }
    free(message);
    free(title);
}

static void add_run(fault_list *self) {
    const run *record = self->runs[self->run];
    bool has_wrong_finding = false;
    for (size_t i = 0; i < record->finding_count; i++) {
        has_wrong_finding |= record->findings[i]->verdict == VERDICT_WRONG;
        add_finding(self, record->findings[i], true);
    }
    for (size_t i = 0; i < record->finding_count; i++)
        add_finding(self, record->findings[i], false);
    for (size_t i = 0; i < record->result_count; i++)
        add_result(self, record->results[i], has_wrong_finding);
    const json_t *notes = json_object_get(excerpt_facts(record), KEY_NOTES);
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *text = json_string_value(json_array_get(notes, i));
        if (text)
            add_sign(
                self,
                (sign){.verdict = VERDICT_WARN, .kind = "note", .cause = text, .message = text});
    }
}

static char *describe_times(const fault_list *list, const fault *self) {
    const char *first = list->runs[self->first_run]->started;
    const char *last = list->runs[self->last_run]->started;
    bool by_comparison =
        props_is(list->runs[self->first_run]->details, KEY_SUBCOMMAND, SUBCOMMAND_COMPARE);
    char *text = self->first_time ? xformat("First seen at %s.", self->first_time)
                 : !first         ? NULL
                 : by_comparison  ? xformat("Reported by the comparison of %s.", first)
                                  : xformat("First seen in the run that started at %s.", first);
    char *again = self->run_count > 1
                      ? xformat("Seen in %zu runs, of which the last started at %s.",
                                self->run_count, last ? last : "an unknown time")
                      : NULL;
    text_append(&text, " ", again);
    free(again);
    return text;
}

static void draw_fault(page *target, const fault_list *list, const fault *self, size_t number) {
    const char *kind = strcmp(self->kind, "missing") == 0 && self->verdict == VERDICT_INCOMPLETE
                           ? "unfinished"
                           : self->kind;
    char *mark = xformat("%zu. %s", number, kind), *text = xstrdup(self->message), *others = NULL;
    size_t count = 0;
    const char *subject;
    json_t *brief;
    json_object_foreach (self->signs, subject, brief)
        if (json_is_string(brief) && count++ < MOST_OTHER_SIGNS)
            text_append(&others, "; ", json_string_value(brief));
    char *rest =
        count > MOST_OTHER_SIGNS ? xformat("and %zu more", count - MOST_OTHER_SIGNS) : NULL;
    text_append(&others, "; ", rest);
    text_append(&text, text_ends_with(text, ".") ? " Also: " : ". Also: ", others);
    char *times = describe_times(list, self);
    text_append(&text, text_ends_with(text, ".") ? " " : ". ", times);
    page_note(target, self->verdict > VERDICT_WARN ? TONE_BAD : TONE_WARN, mark, text);
    free(times);
    free(rest);
    free(others);
    free(text);
    free(mark);
}

json_t *evidence_draw_faults(page *target, const run *const *runs, size_t count) {
    fault_list list = {.runs = runs};
    for (; list.run < count; list.run++)
        add_run(&list);
    json_t *shown_by = json_array();
    size_t faults = 0, warnings = 0;
    for (int level = VERDICT_WRONG; level >= VERDICT_WARN; level--)
        for (size_t i = 0; i < list.count; i++) {
            const fault *each = &list.items[i];
            if ((int)each->verdict != level)
                continue;
            size_t *number = level == VERDICT_WARN ? &warnings : &faults;
            if (++*number == 1)
                page_heading(target, 2, level == VERDICT_WARN ? "Warnings" : "Faults", NULL);
            draw_fault(target, &list, each, *number);
            if (level > VERDICT_WARN || !faults)
                list_add(shown_by, json_integer((json_int_t)each->repeating_run));
        }
    for (size_t i = 0; i < list.count; i++) {
        free(list.items[i].key);
        free(list.items[i].message);
        json_decref(list.items[i].signs);
    }
    free(list.items);
    return shown_by;
}
