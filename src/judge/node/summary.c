#include "judge/node/summary.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* These are the reasons for the verdict: the text of the first, and how many there are. */
typedef struct reasons {
    char *first;
    size_t count;
} reasons;

void summary_set_brief(finding *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *brief = xformat_list(format, arguments);
    va_end(arguments);
    props_set_text(self->details, KEY_BRIEF, brief);
    free(brief);
}

/* The id of a case over all the GPUs is "gpu", which cannot be the subject of a sentence. */
static const char *subject_of(const char *device_id) {
    return strcmp(device_id, "gpu") == 0 ? "the set of GPUs" : device_id;
}

/* Puts the device before a text that is a sentence of its own, unless that starts with it. */
static char *about_device(const char *device_id, const char *text) {
    text = text ? text : "no reason given";
    bool named = !device_id || strncmp(text, device_id, strlen(device_id)) == 0;
    return named ? xstrdup(text) : xformat("%s: %s", device_id, text);
}

char *summary_of_finding(const finding *self) {
    const char *brief = props_text(self->details, KEY_BRIEF);
    if (!brief || !self->device || strncmp(brief, self->device, strlen(self->device)) == 0)
        return about_device(self->device, brief ? brief : self->message);
    return xformat("%s %s", subject_of(self->device), brief);
}

char *summary_root_cause(const char *error) {
    char *head = xformat("%.*s", (int)strcspn(error, ";"), error);
    const char *last = head;
    for (const char *colon; (colon = strstr(last, ": "));)
        last = colon + 2;
    char *root = xstrdup(last);
    free(head);
    return root;
}

static char *describe_error(const result *failed) {
    const char *reason = failed->reason ? failed->reason : "no reason given";
    if (!failed->device || props_is(failed->details, KEY_CUT_SHORT, CUT_SHORT_STOPPED))
        return xstrdup(reason);
    char *title = likeness_title(failed), *root = summary_root_cause(reason);
    const char *subject = subject_of(failed->device);
    char *text = props_is(failed->details, KEY_CUT_SHORT, CUT_SHORT_HUNG)
                     ? xformat("%s hung during the %s", subject, title)
                     : xformat("%s could not run the %s: %s", subject, title, root);
    free(root);
    free(title);
    return text;
}

/* Takes over `text`. */
static void reasons_add(reasons *self, char *text) {
    if (self->count++ == 0)
        self->first = text;
    else
        free(text);
}

/* A case that was stopped or never started only follows from an earlier reason. */
static bool is_consequence(const result *failed) {
    return props_is(failed->details, KEY_CUT_SHORT, CUT_SHORT_STOPPED) ||
           props_is(failed->details, KEY_CUT_SHORT, CUT_SHORT_NOT_STARTED);
}

static reasons reasons_of(const run *record) {
    reasons self = {0};
    for (size_t i = 0; i < record->finding_count; i++)
        if (record->findings[i]->verdict == record->verdict)
            reasons_add(&self, summary_of_finding(record->findings[i]));
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (record->verdict == VERDICT_INCOMPLETE && each->status == RESULT_ERROR &&
            !(self.count && is_consequence(each)))
            reasons_add(&self, describe_error(each));
        const char *warning = json_string_value(json_array_get(each->warnings, 0));
        if (record->verdict == VERDICT_WARN && warning)
            reasons_add(&self, about_device(each->device, warning));
    }
    return self;
}

/* A burn passes even if its speed had no reference, so the line must say that. */
static const char *describe_speed(const run *record) {
    const char *words = NULL;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (strcmp(each->benchmark, BENCHMARK_BURN) != 0 || !result_is_unjudged(each))
            continue;
        if (json_object_size(json_object_get(each->details, KEY_JUDGED)) == 0)
            return record->result_count == 1 ? "but its speed was not checked"
                                             : "but not every speed was checked";
        words = "but speed was only compared among them";
    }
    return words;
}

static char *describe_success(const run *record) {
    size_t correct = 0, gpus = 0;
    bool wrong_kernel = false;
    for (size_t i = 0; i < record->result_count; i++) {
        correct += record->results[i]->status == RESULT_OK;
        wrong_kernel |= props_bool(record->results[i]->details, KEY_BESIDE_NATIVE);
    }
    for (size_t i = 0; i < json_array_size(record->devices); i++)
        gpus += props_is(json_array_get(record->devices, i), KEY_KIND, "gpu");
    if (correct == 0)
        return xstrdup("nothing was measured");
    char where[40] = "the CPU";
    if (gpus > 0)
        snprintf(where, sizeof where, "%zu GPU%s", gpus, gpus == 1 ? "" : "s");
    const char *gap = describe_speed(record);
    return xformat("%zu result%s correct on %s, %s%s", correct, correct == 1 ? "" : "s", where,
                   gap ? gap : "and no fault found", wrong_kernel ? "; wrong BLAS kernel" : "");
}

/* Tells whether the text starts with a remark in brackets that ends its clause. */
static bool starts_closing_aside(const char *text) {
    const char *close = strncmp(text, " (", 2) == 0 ? strchr(text, ')') : NULL;
    return close && close[1] != ' ';
}

/* Returns the end of the last whole clause within `room` bytes, or 0 if that would leave too little
 * to say anything. */
static size_t last_clause_end(const char *text, size_t room) {
    static const char *const joints[] = {"; ",         ". ",       ": ",         ", so ",
                                         ", because ", ", which ", ", although "};
    enum { FEWEST_BYTES = 25 };
    size_t end = 0;
    int depth = 0;
    for (size_t at = 0; at <= room; at++) {
        for (size_t i = 0; depth == 0 && at >= FEWEST_BYTES && i < COUNT_OF(joints); i++)
            if (strncmp(text + at, joints[i], strlen(joints[i])) == 0)
                end = at;
        if (depth == 0 && at >= FEWEST_BYTES && starts_closing_aside(text + at))
            end = at;
        depth += (text[at] == '(') - (text[at] == ')');
    }
    return end;
}

void summary_shorten(char *text, size_t room) {
    if (strlen(text) <= room)
        return;
    size_t clause_end = last_clause_end(text, room);
    if (clause_end) {
        text[clause_end] = '\0';
        return;
    }
    size_t end = room - 3;
    while (((unsigned char)text[end] & 0xc0) == 0x80)
        end--;
    const char *space = memrchr(text, ' ', end + 1);
    if (space && (size_t)(space - text) + 12 > end)
        end = (size_t)(space - text);
    memcpy(text + end, "...", 4);
}

char *summary_of(const run *record) {
    reasons found = reasons_of(record);
    char more[32] = "";
    if (found.count > 1)
        snprintf(more, sizeof more, " (+%zu)", found.count - 1);
    if (!found.first)
        found.first = describe_success(record);
    /* Such a run ended with an error of the driver, which does not say what that meant. */
    bool never_began = record->verdict == VERDICT_INCOMPLETE && record->finding_count &&
                       !record->findings[0]->device &&
                       !props_text(record->findings[0]->details, KEY_BRIEF) &&
                       !record->result_count && !json_array_size(record->devices);
    char *whole = xformat("%s: %s%s", verdict_name(record->verdict),
                          never_began ? "nothing was tested: " : "", found.first);
    char *safe = text_printable(whole);
    summary_shorten(safe, SUMMARY_MAX_BYTES - strlen(more));
    char *line = xformat("%s%s", safe, more);
    free(safe);
    free(whole);
    free(found.first);
    return line;
}
