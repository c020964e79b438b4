#include "cli/output/log.h"

#include "accept/summary.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/output/message.h"
#include "cli/output/progress.h"

#include <math.h>
#include <stdlib.h>

#define PROGRESS_SECONDS 60.0
/* A run that is to last this long says so when it starts. */
#define ANNOUNCED_SECONDS 5.0
/* With the program's name and the time in front of it, a brief this long fits 100 columns. */
enum { BRIEF_BYTES = 68 };

static json_t *written; /* a set of keys */

/* Tells whether this is the first use of `key`, which it takes over. */
static bool is_new(char *key) {
    written = written ? written : json_object();
    char *valid = text_valid(key);
    bool is_first = !json_object_get(written, valid);
    props_set_bool(written, valid, true);
    free(valid);
    free(key);
    return is_first;
}

void log_forget(void) {
    json_decref(written);
    written = NULL;
}

/* Says a line only once, even if it applies to many cases. Takes over `line`. */
static void say_once(char *line) {
    if (is_new(xstrdup(line)))
        say("%s", line);
    free(line);
}

static char *describe(const finding *found) {
    char *line = xstrdup(found->device);
    text_append(&line, " ", verdict_name(found->verdict));
    text_append(&line, ": ", found->message);
    text_append(&line, ". ", props_text(found->details, KEY_REMEDY));
    return line;
}

void log_finding(const finding *found) {
    char *line = describe(found);
    say("%s %s", clock_utc().text, line);
    free(line);
}

void log_finding_briefly(const finding *found, brief_form form) {
    const char *cause = props_text(found->details, KEY_CAUSE);
    if (!is_new(xformat("%s\n%d\n%s", form == BRIEF_FIRST_DEVICE ? "" : found->device,
                        found->verdict, cause ? cause : "")))
        return;
    char *brief = accept_describe_briefly(found, BRIEF_BYTES);
    char *line = xformat("%s %s", clock_utc().text, brief);
    if (form == BRIEF_PINNED)
        progress_pin(line);
    else
        say("%s", line);
    free(line);
    free(brief);
}

void log_remaining_findings(const run *record, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!record->findings[i]->event || !record->findings[i]->device)
            say_once(describe(record->findings[i]));
}

void log_warnings(const run *record) {
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        for (size_t j = 0; j < json_array_size(each->warnings); j++)
            say_once(xformat("warning: %s: %s", each->device,
                             json_string_value(json_array_get(each->warnings, j))));
    }
}

void log_errors(const run *record) {
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (each->status == RESULT_ERROR || each->status == RESULT_WRONG)
            say_once(xformat("%s: %s on %s: %s", result_status_name(each->status), each->benchmark,
                             each->device, each->reason));
    }
}

void log_progress(const char *name, const case_view *views, size_t count) {
    static double next;
    double now = clock_now();
    if (next == 0) {
        next = now + PROGRESS_SECONDS;
        if (views->seconds_left >= ANNOUNCED_SECONDS)
            say("%s %s started on %zu device%s; %s left", clock_utc().text, name, count,
                count == 1 ? "" : "s", format_clock(views->seconds_left).text);
    }
    if (now < next || isnan(views->seconds_left))
        return;
    next += PROGRESS_SECONDS * (1 + floor((now - next) / PROGRESS_SECONDS));
    for (const case_view *view = views; view < views + count; view++) {
        char *line = progress_line(view);
        short_text left = format_clock(view->seconds_left);
        if (!line)
            say("%s %-7s %s; %s left", clock_utc().text, view->so_far->device, view->step,
                left.text);
        else if (view->has_ended)
            say("%s %s", clock_utc().text, line);
        else
            say("%s %s; %s left", clock_utc().text, line, left.text);
        free(line);
    }
}
