#include "report/layout/sign_off/sign_off.h"

#include "base/alloc.h"
#include "base/text.h"
#include "report/layout/sign_off/parts.h"

#include <stdlib.h>
#include <string.h>

const char *sign_off_title(const run *record) {
    const char *title = props_text(record->details, KEY_TITLE);
    return title && *title ? title : "Fleet sign-off";
}

static void place_finding(sign_off *self, size_t position) {
    const finding *found = self->record->findings[position];
    char *host = text_valid(finding_blamed_host(self->record, found) ? found->host : "");
    json_t *own = *host ? json_object_get(self->findings_of, host) : NULL;
    list_add(own ? own : self->other_findings, json_integer((json_int_t)position));
    if (!own && found->verdict > VERDICT_WARN)
        ++*(strcmp(found->kind, "unreadable") == 0 ? &self->unreadable : &self->unplaced);
    free(host);
}

static sign_off sign_off_open(const run *record, page *target) {
    sign_off self = {.page = target,
                     .record = record,
                     .nodes = json_object_get(record->details, KEY_NODES),
                     .findings_of = json_object(),
                     .other_findings = json_array()};
    for (size_t i = 0; i < json_array_size(self.nodes); i++) {
        const json_t *node = json_array_get(self.nodes, i);
        self.counts[node_state_of(node)]++;
        self.accepted += node_state_of(node) <= NODE_UNCHECKED;
        props_set(self.findings_of, sign_off_host(node), json_array());
    }
    for (size_t i = 0; i < self.record->finding_count; i++)
        place_finding(&self, i);
    return self;
}

static void sign_off_close(sign_off *self) {
    json_decref(self->other_findings);
    json_decref(self->findings_of);
}

/* Appends "3 " and the words that agree with that number, unless it is 0. */
static void append_count(char **text, const char *separator, size_t count, const char *one,
                         const char *several) {
    char *part = count ? xformat("%zu %s", count, count == 1 ? one : several) : NULL;
    text_append(text, separator, part);
    free(part);
}

/* Returns "9 of 16 nodes accepted; 6 faulty, 1 silent", and then whatever qualifies that. A fault
 * that is against no node, like a file that cannot be read, may belong to an accepted one. */
static char *headline(const sign_off *self) {
    size_t total = json_array_size(self->nodes);
    char *line =
        xformat("%zu of %zu node%s accepted", self->accepted, total, sign_off_plural(total));
    char *rejected = NULL, *reserved = NULL, *open = NULL;
    for (node_state state = NODE_FAULTY; state < NODE_STATE_COUNT; state++)
        append_count(&rejected, ", ", self->counts[state], node_state_name(state),
                     node_state_name(state));
    append_count(&reserved, " and ", self->counts[NODE_WARNED], "has warnings", "have warnings");
    append_count(&reserved, " and ", self->counts[NODE_UNCHECKED], "was not fully checked",
                 "were not fully checked");
    append_count(&open, " and ", self->unreadable, "file or record cannot be read",
                 "files or records cannot be read");
    append_count(&open, " and ", self->unplaced, "problem is not traced to a node",
                 "problems are not traced to a node");
    text_append(&line, "; ", rejected);
    text_append(&line, ". Of those accepted, ", reserved);
    text_append(&line, ". This is provisional, because ", open);
    if (!reserved && !open && self->record->verdict == VERDICT_WARN)
        text_append(&line, ". ", "There are warnings about the fleet");
    text_append(&line, "", strchr(line, '.') ? "." : NULL);
    free(open);
    free(reserved);
    free(rejected);
    return line;
}

static void draw_opening(const sign_off *self) {
    const run *record = self->record;
    char *date = xformat("%.10s", record->started ? record->started : ""), *line = headline(self);
    page_heading(self->page, 1, sign_off_title(record), date);
    bool is_plain = record->verdict == VERDICT_PASS && self->accepted == self->counts[NODE_PASSED];
    page_closing(self->page,
                 record->verdict > VERDICT_WARN ? TONE_BAD
                 : is_plain                     ? TONE_GOOD
                                                : TONE_WARN,
                 line);
    if (props_bool(record->details, KEY_SIMULATED))
        page_note(self->page, TONE_WARN, "Simulated GPUs.",
                  "Their figures and faults are not measurements of real hardware.");
    free(line);
    free(date);
}

void sign_off_draw(const run *record, page *target) {
    sign_off self = sign_off_open(record, target);
    draw_opening(&self);
    sign_off_draw_rejected(&self);
    sign_off_draw_unplaced(&self);
    sign_off_draw_criteria(&self);
    sign_off_draw_gaps(&self);
    sign_off_draw_accepted(&self);
    sign_off_draw_other_warnings(&self);
    sign_off_close(&self);
}

void sign_off_draw_reminder(const run *record, page *target) {
    if (!target->width)
        return;
    sign_off self = sign_off_open(record, target);
    char *line = headline(&self);
    page_heading(target, 2, line, NULL);
    free(line);
    sign_off_close(&self);
}
