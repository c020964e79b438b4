/* Lists each fault of a check once. One fault often shows in many ways: a hot GPU is throttled, and
 * is slow in every type. So the signs on one device that have the same cause are gathered first,
 * and then the devices that show the same fault share one entry. */
#include "report/layout/check.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "judge/likeness.h"
#include "judge/node/cause.h"
#include "report/layout/faults.h"
#include "report/layout/names.h"
#include "report/layout/wrap.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAMED_TESTS = 3 }; /* The grid shows which they are, if there are more. */
/* A check should fit this many lines. Its title, headings, legend and verdict take some of them,
 * and an entry's mark takes this much of a line. */
enum { SCREEN_LINES = 30, FRAME_LINES = 10, MARK_WIDTH = 7 };

/* A finding, or an error, a warning or a skip of a result. It borrows its texts from the run. */
typedef struct sign {
    verdict verdict; /* It is a pass for a test that was skipped. */
    const char *device, *message;
    const char *remedy; /* It is NULL if the message has one, or none is known. */
    /* On a crowded screen these stand for the message and the remedy, unless `brief` is NULL. */
    const char *brief, *brief_remedy;
    /* This is the message without the GPU's slot, or NULL. A crowded screen shows it if there is no
     * brief. */
    const char *slotless;
    const char *test; /* or NULL */
    bool names_test;  /* The message says in which test it was seen. */
    /* The signs of a device that have the same `identity` are of one fault. */
    const char *identity;
    /* Of two signs with the same verdict, the entry quotes the one that weighs more. */
    double weight;
} sign;

typedef struct fault {
    sign quoted;
    json_t *devices, *tests;
    bool varies; /* Its devices have different messages. */
} fault;

typedef struct fault_list {
    const run *record;
    fault *items;
    size_t count;
    json_t *positions; /* This maps each fault's key to its position. */
    json_t *texts;     /* This owns the texts that were made for the signs. */
} fault_list;

/* Takes over `key`. A new fault quotes `first`. */
static fault *fault_for(fault_list *self, char *key, const sign *first) {
    size_t position = (size_t)props_int(self->positions, key, (int64_t)self->count);
    props_set_int(self->positions, key, (int64_t)position);
    free(key);
    if (position < self->count)
        return &self->items[position];
    self->items = xgrow(self->items, self->count, sizeof *self->items);
    self->items[self->count] = (fault){*first, json_array(), json_array(), false};
    return &self->items[self->count++];
}

static void add_sign(fault_list *self, sign seen) {
    seen.message = seen.message ? seen.message : "no reason given";
    fault *own = fault_for(self,
                           xformat("%s\n%s", seen.device ? seen.device : "",
                                   seen.identity ? seen.identity : seen.message),
                           &seen);
    if (seen.verdict > own->quoted.verdict ||
        (seen.verdict == own->quoted.verdict && seen.weight > own->quoted.weight))
        own->quoted = seen;
    if (seen.test)
        list_add_once(own->tests, seen.test);
}

/* A health finding's brief leaves out the counts that differ from one GPU to the next. Wrong
 * results are of one fault if they have the same remedy. */
static const char *identity_of(const run *record, const finding *found) {
    found = fault_origin(record, found);
    if (fault_is_slow(found) || props_is(found->details, KEY_CAUSE, "library_suspect"))
        return fault_cause(record, found);
    const char *key = found->verdict == VERDICT_WRONG ? KEY_REMEDY : KEY_BRIEF;
    return props_text(found->details, key) ? props_text(found->details, key) : found->message;
}

/* Takes over `text`, and returns a copy that lasts as long as the list. */
static const char *keep(fault_list *self, char *text) {
    json_t *kept = value_text(text);
    list_add(self->texts, kept);
    free(text);
    return json_string_value(kept);
}

static void add_finding(fault_list *self, const finding *found) {
    const finding *origin = fault_origin(self->record, found);
    const char *remedy = fault_remedy(found);
    /* Only the message of a health finding has its remedy, and that message is short anyway. */
    const cause_text *why =
        fault_is_slow(found) ? cause_named(props_text(found->details, KEY_CAUSE)) : NULL;
    bool is_aside = !found->device && found->verdict == VERDICT_WARN;
    /* A brief follows the name of its own device, so it cannot stand in another's entry. */
    bool is_own = origin == found ||
                  (origin->device && found->device && strcmp(origin->device, found->device) == 0);
    const char *brief = is_own ? props_text(found->details, KEY_BRIEF) : NULL;
    const char *address = props_text(run_device(self->record, found->device), KEY_PCI);
    double shortfall = props_real(found->details, KEY_SHORTFALL_PERCENT);
    add_sign(self, (sign){.verdict = found->verdict,
                          .device = origin->device,
                          .message = found->message,
                          .remedy = remedy,
                          .brief = why || remedy || is_aside ? brief : NULL,
                          .brief_remedy = why ? why->remedy : remedy,
                          .slotless = keep(self, fault_message_without_slot(found, address)),
                          .test = props_text(found->details, KEY_CASE),
                          .names_test = true,
                          .identity = identity_of(self->record, origin),
                          .weight = fault_is_slow(found) ? shortfall : 100});
}

/* Errors that differ only in their numbers, such as a size or a device's, are one fault. */
static char *without_numbers(const char *text) {
    char *rest = xstrdup(text ? text : ""), *end = rest;
    for (const char *at = rest; *at; at++)
        if (!isdigit((unsigned char)*at) && *at != '.')
            *end++ = *at;
    *end = '\0';
    return rest;
}

/* An error that only follows from another fault becomes a sign of that one. */
static void add_error(fault_list *self, const result *failed, sign seen) {
    const run *record = self->record;
    const finding *behind = fault_find(record, failed->device, "lost");
    if (props_is(failed->details, KEY_CUT_SHORT, CUT_SHORT_STOPPED)) {
        behind = fault_find(record, NULL, "missing");
        seen = (sign){.verdict = seen.verdict,
                      .message = seen.message,
                      .identity = CUT_SHORT_STOPPED,
                      .remedy = "The tests that were not run say nothing, so check again"};
    } else if (props_text(failed->details, KEY_CUT_SHORT)) {
        bool hung = props_is(failed->details, KEY_CUT_SHORT, CUT_SHORT_HUNG);
        seen.identity = CUT_SHORT_HUNG;
        seen.test = hung ? seen.test : NULL;
        seen.weight = hung;
        seen.remedy = result_is_on(failed, "cpu") ? "Check again, with another library as --blas"
                                                  : "Keep dmesg, reset the GPU, and check again";
    } else {
        seen.identity = keep(self, without_numbers(seen.message));
        if (vendor_is_gpu_id(failed->device))
            seen.remedy = "dmesg and gemmbench devices may say more";
    }
    if (!behind && failed->device)
        behind = fault_find(record, failed->device, "missing");
    if (behind) {
        seen.device = behind->device;
        seen.identity = identity_of(record, behind);
    }
    add_sign(self, seen);
}

static void add_result(fault_list *self, const result *item) {
    sign seen = {.device = item->device,
                 .message = item->reason,
                 .test = keep(self, likeness_group_title(item))};
    if (item->status == RESULT_SKIPPED)
        add_sign(self, seen);
    seen.verdict = VERDICT_INCOMPLETE;
    if (item->status == RESULT_ERROR)
        add_error(self, item, seen);
    /* A wrong result has a finding, unless the file was written by another tool. */
    seen.verdict = VERDICT_WRONG;
    if (item->status == RESULT_WRONG && !json_object_get(item->details, KEY_CULPRIT) &&
        !fault_find(self->record, item->device, "wrong"))
        add_sign(self, seen);
    seen.verdict = VERDICT_WARN;
    for (size_t i = 0; i < json_array_size(item->warnings); i++) {
        seen.message = json_string_value(json_array_get(item->warnings, i));
        add_sign(self, seen);
    }
}

static fault_list fault_list_of(const run *record) {
    return (fault_list){.record = record, .positions = json_object(), .texts = json_array()};
}

static void fault_list_clear(fault_list *self) {
    for (size_t i = 0; i < self->count; i++) {
        json_decref(self->items[i].devices);
        json_decref(self->items[i].tests);
    }
    free(self->items);
    json_decref(self->positions);
    json_decref(self->texts);
}

/* Two devices that are slow for no known reason share a fault only if they are slow in the same
 * tests. */
static char *key_among_devices(const fault *own) {
    const sign *quoted = &own->quoted;
    bool is_vague = quoted->identity && text_find("unknown,no_sensors", quoted->identity) >= 0;
    char *tests = is_vague ? list_join(own->tests, ",") : NULL;
    char *key = xformat("%d\n%d\n%s\n%s", quoted->verdict, quoted->device != NULL,
                        quoted->identity ? quoted->identity : quoted->message, tests ? tests : "");
    free(tests);
    return key;
}

static void merge_device(fault_list *merged, const fault *own) {
    fault *shared = fault_for(merged, key_among_devices(own), &own->quoted);
    shared->varies |= strcmp(shared->quoted.message, own->quoted.message) != 0;
    if (own->quoted.weight > shared->quoted.weight)
        shared->quoted = own->quoted;
    if (own->quoted.device)
        list_add_once(shared->devices, own->quoted.device);
    for (size_t i = 0; i < json_array_size(own->tests); i++)
        list_add_once(shared->tests, json_string_value(json_array_get(own->tests, i)));
}

/* Returns NULL for a fault of the whole node. */
static char *name_devices(const run *record, const fault *self) {
    size_t count = json_array_size(self->devices);
    if (count == 1)
        return xstrdup(fault_device_name(json_string_value(json_array_get(self->devices, 0))));
    bool is_all = count > 2 && count == json_array_size(record->devices);
    for (size_t i = 0; is_all && i < count; i++)
        is_all = vendor_is_gpu_id(json_string_value(json_array_get(self->devices, i)));
    return is_all ? xformat("all %zu GPUs", count) : names_join(self->devices, SIZE_MAX);
}

/* A `crowded` screen leaves the tests and the rates to the grid, and the slots to --verbose. */
static char *describe(const run *record, const fault *self, bool crowded) {
    const sign *quoted = &self->quoted;
    size_t count = json_array_size(self->tests);
    char *text = name_devices(record, self);
    char *tests =
        count > MOST_NAMED_TESTS ? xformat("%zu tests", count) : names_join(self->tests, count);
    bool is_named = quoted->names_test && quoted->test && count == 1;
    text_append(&text, ", in ", is_named || !text || crowded ? NULL : tests);
    bool is_brief = crowded && quoted->brief;
    /* A brief is written to follow the name of one device. */
    if (is_brief && json_array_size(self->devices) > 1)
        text_append(&text, ": ", self->varies ? quoted->device : "each");
    else if (self->varies)
        text_append(&text, ". On ", quoted->device);
    const char *message = crowded && quoted->slotless ? quoted->slotless : quoted->message;
    text_append(&text, is_brief ? " " : ": ", is_brief ? quoted->brief : message);
    text_append(&text, is_brief && quoted->verdict != VERDICT_WRONG ? "; " : ". ",
                is_brief ? quoted->brief_remedy : quoted->remedy);
    free(tests);
    return text;
}

static bool is_crowded(const fault_list *faults, const page *target) {
    size_t lines = FRAME_LINES + json_array_size(faults->record->devices);
    for (size_t i = 0; target->is_brief && i < faults->count; i++) {
        char *text = describe(faults->record, &faults->items[i], false),
             *safe = text_printable(text);
        for (const char *rest = safe; rest; lines++)
            (void)wrap_next(&rest, target->width - MARK_WIDTH);
        free(safe);
        free(text);
    }
    return target->is_brief && lines > SCREEN_LINES;
}

static void draw(const fault_list *faults, page *target) {
    static const char *const marks[] = {[VERDICT_PASS] = "skip ",
                                        [VERDICT_WARN] = "warn ",
                                        [VERDICT_INCOMPLETE] = "ERROR",
                                        [VERDICT_FAIL] = "FAIL ",
                                        [VERDICT_WRONG] = "WRONG"};
    const char *title = target->is_brief ? "faults" : "errors and warnings";
    bool has_heading = false, crowded = is_crowded(faults, target);
    for (int level = VERDICT_WRONG; level >= VERDICT_PASS; level--)
        for (size_t i = 0; i < faults->count; i++) {
            if ((int)faults->items[i].quoted.verdict != level)
                continue;
            if (!has_heading)
                page_heading(target, 2, level == VERDICT_PASS ? "not tested" : title, NULL);
            has_heading = true;
            char *text = describe(faults->record, &faults->items[i], crowded);
            tone shade = level > VERDICT_WARN ? TONE_BAD : level ? TONE_WARN : TONE_FAINT;
            page_note(target, shade, marks[level], text);
            free(text);
        }
}

void check_draw_faults(const run *record, page *target) {
    fault_list of_devices = fault_list_of(record), merged = fault_list_of(record);
    for (size_t i = 0; target->is_brief && i < record->finding_count; i++)
        add_finding(&of_devices, record->findings[i]);
    for (size_t i = 0; i < record->result_count; i++)
        add_result(&of_devices, record->results[i]);
    for (size_t i = 0; i < of_devices.count; i++)
        merge_device(&merged, &of_devices.items[i]);
    draw(&merged, target);
    fault_list_clear(&merged);
    fault_list_clear(&of_devices);
}
