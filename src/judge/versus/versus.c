#include "judge/versus/versus.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/fleet.h"
#include "judge/fleet/reading.h"
#include "judge/versus/facts.h"
#include "judge/versus/mismatch.h"
#include "judge/versus/rows.h"
#include "judge/versus/sentence.h"
#include "record/versus.h"

#include <stdlib.h>

static status list_files(const char *path, path_list *files) {
    json_t *paths = json_array();
    list_add(paths, json_string_nocheck(path)); /* A path need not be UTF-8. */
    status outcome = path_list_expand(files, paths);
    json_decref(paths);
    return outcome;
}

static void report_losses(const side *from, run *record) {
    json_t *messages = facts_sorted_keys(from->losses);
    for (size_t i = 0; i < json_array_size(messages); i++) {
        const char *message = json_string_value(json_array_get(messages, i));
        fleet_report(record, NULL, NULL, VERDICT_WARN, props_text(from->losses, message), "%s",
                     message);
    }
    json_decref(messages);
}

static void report(const side *a, const side *b, run *record) {
    match_list matches = matching_of(a, b);
    json_t *rows = versus_matched_rows(&matches, a, b);
    props_set(record->tables, KEY_SIDES, facts_side_by_side(a->path, a->facts, b->path, b->facts));
    props_set(record->tables, KEY_VERSUS, rows);
    props_set(record->tables, KEY_MEANS, versus_means(&matches, rows));
    props_set(record->tables, KEY_UNMATCHED, versus_unmatched_rows(&matches, a, b));
    if (json_array_size(rows)) {
        record->summary = versus_sentence(&matches, rows);
        /* The question has an answer, so a file that could not be read is only a warning. */
        for (size_t i = 0; i < record->finding_count; i++)
            record->findings[i]->verdict = VERDICT_WARN;
    } else {
        mismatch_report(a, b, record);
    }
    report_losses(a, record);
    report_losses(b, record);
    free(matches.items);
}

status versus_compare(const measure_context *context, const char *a_path, const char *b_path) {
    side *sides[] = {side_create("A", a_path), side_create("B", b_path)};
    path_list files[COUNT_OF(sides)] = {0};
    status outcome = STATUS_OK;
    for (size_t i = 0; i < COUNT_OF(sides) && outcome == STATUS_OK; i++)
        outcome = list_files(sides[i]->path, &files[i]);
    for (size_t i = 0; i < COUNT_OF(sides) && outcome == STATUS_OK; i++) {
        outcome = reading_visit(context, &files[i], side_add_run, sides[i]);
        side_finish(sides[i]);
    }
    if (outcome == STATUS_OK)
        report(sides[0], sides[1], context->record);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        path_list_clear(&files[i]);
        side_destroy(sides[i]);
    }
    return outcome;
}
