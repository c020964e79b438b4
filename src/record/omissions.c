#include "record/omissions.h"

#include "base/alloc.h"
#include "base/text.h"
#include "input/table.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_EXTENSIONS = 12, MOST_NAMES = 3 };

void omissions_add_unreadable(omissions *self, const char *file, size_t line, const char *format,
                              ...) {
    va_list arguments;
    va_start(arguments, format);
    char *problem = xformat_list(format, arguments), *message = xformat("%s: %s", file, problem);
    va_end(arguments);
    json_t *row = json_object();
    props_set_text(row, KEY_MESSAGE, message);
    props_set_text(row, KEY_FILE, file);
    if (line)
        props_set_int(row, KEY_LINE, (int64_t)line);
    if (!self->unreadable)
        self->unreadable = json_array();
    list_add(self->unreadable, row);
    free(message);
    free(problem);
}

/* Grouping by extension keeps one odd file from being lost among thousands of logs. */
void omissions_pass_over(omissions *self, const char *file, const char *reason) {
    if (!self->passed_over)
        self->passed_over = json_object();
    const char *dot = strrchr(file, '.');
    char *raw = xformat("%s%s", reason, dot && !strchr(dot, '/') ? dot : "");
    char *own = text_valid(raw);
    bool has_room = json_object_get(self->passed_over, own) ||
                    json_object_size(self->passed_over) < MOST_EXTENSIONS;
    const char *key = has_room ? own : reason;
    if (!json_object_get(self->passed_over, key))
        props_set(self->passed_over, key, json_pack("{sss[]}", KEY_REASON, reason, "examples"));
    json_t *group = json_object_get(self->passed_over, key);
    props_set_int(group, "files", props_int(group, "files", 0) + 1);
    if (props_int(group, "files", 0) <= MOST_NAMES)
        list_add(json_object_get(group, "examples"), value_text(file));
    free(own);
    free(raw);
}

static void report_passed_over(json_t *groups, void (*notify)(const char *format, ...),
                               run *record) {
    if (!json_object_get(record->tables, PASSED_OVER))
        props_set(record->tables, PASSED_OVER, json_array());
    char *line = NULL;
    const char *key;
    json_t *group;
    json_object_foreach (groups, key, group) {
        long long count = props_int(group, "files", 0);
        char *names = list_join(json_object_get(group, "examples"), ", ");
        char *more = count > MOST_NAMES ? xformat("%lld more", count - MOST_NAMES) : NULL;
        text_append(&names, " and ", more);
        list_add(json_object_get(record->tables, PASSED_OVER),
                 json_pack("{sssIss}", KEY_REASON, props_text(group, KEY_REASON), "files",
                           (json_int_t)count, "examples", names));
        char *clause = xformat("%s (%s)", names, props_text(group, KEY_REASON));
        text_append(&line, "; ", clause);
        free(clause);
        free(more);
        free(names);
    }
    notify(PASSED_OVER ": %s", line);
    free(line);
}

void omissions_report(const omissions *self, void (*notify)(const char *format, ...), run *record) {
    for (size_t i = 0; i < json_array_size(self->unreadable); i++) {
        json_t *row = json_array_get(self->unreadable, i);
        finding *added = run_add_finding(record, VERDICT_INCOMPLETE, "unreadable", NULL, "%s",
                                         props_text(row, KEY_MESSAGE));
        xreplace(&added->host, NULL);
        props_set_text(added->details, KEY_FILE, props_text(row, KEY_FILE));
        if (json_object_get(row, KEY_LINE))
            props_set_int(added->details, KEY_LINE, props_int(row, KEY_LINE, 0));
        notify("%s", added->message);
    }
    if (self->passed_over)
        report_passed_over(self->passed_over, notify, record);
}

status omissions_refuse(const omissions *self) {
    size_t count = json_array_size(self->unreadable);
    if (count == 0)
        return STATUS_OK;
    return fail(STATUS_USAGE, "%s%s", props_text(json_array_get(self->unreadable, 0), KEY_MESSAGE),
                count > 1 ? "; nor is that all that cannot be read" : "");
}

void omissions_clear(omissions *self) {
    json_decref(self->unreadable);
    json_decref(self->passed_over);
    *self = (omissions){0};
}
