#include "judge/excerpt/excerpt.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "judge/excerpt/narrow.h"
#include "judge/excerpt/repeat.h"
#include "judge/excerpt/sightings.h"
#include "judge/node/summary.h"
#include "record/excerpt.h"
#include "record/groups.h"
#include "record/verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Two rates that differ by less than this share are the same one, saved twice. */
#define SAME_RATE_SHARE 1e-12

typedef struct narrowed {
    const run *whole;
    run *part;
    double started; /* 0 if that is unknown */
    size_t position;
} narrowed;

typedef struct narrowed_list {
    narrowed *items;
    size_t count;
} narrowed_list;

static double start_of(const run *record) {
    return fmax(clock_parse(record->started), 0);
}

static void add(narrowed_list *self, const run *whole, run *part) {
    self->items = xgrow(self->items, self->count, sizeof *self->items);
    self->items[self->count] = (narrowed){whole, part, start_of(whole), self->count};
    self->count++;
}

static int by_start(const void *left, const void *right) {
    const narrowed *one = left, *other = right;
    if (one->started != other->started)
        return one->started < other->started ? -1 : 1;
    /* A comparison follows the runs that it read, even within the same second. */
    bool measured = one->whole->result_count > 0;
    if (measured != (other->whole->result_count > 0))
        return measured ? -1 : 1;
    return (one->position > other->position) - (one->position < other->position);
}

static bool has_evidence(const run *part) {
    return part->result_count || part->finding_count || part->verdict > VERDICT_PASS ||
           json_object_get(part->details, KEY_GROUPS);
}

/* Returns the newest check of all the GPUs of a host, or NULL. */
static const run *newest_check(const run_list *runs, const char *host) {
    const run *newest = NULL;
    for (size_t i = 0; host && i < runs->count; i++) {
        const run *each = runs->items[i];
        if (props_is(each->host, KEY_NAME, host) && props_bool(each->details, KEY_WHOLE_HOST) &&
            props_is(each->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK) && !run_is_dry(each) &&
            (!newest || start_of(each) > start_of(newest)))
            newest = each;
    }
    return newest;
}

/* A GPU that falls off the bus between two runs is simply not in the second, and another GPU has
 * its id. Its last run must not be taken for its present state. */
static void add_absence(narrowed_list *self, const run_list *runs) {
    const narrowed *last = NULL;
    for (size_t i = 0; i < self->count; i++)
        if (json_array_size(self->items[i].part->devices))
            last = &self->items[i];
    const json_t *facts = last ? excerpt_facts(last->part) : NULL;
    const run *later = newest_check(runs, props_text(facts, KEY_HOST));
    if (!later || !props_text(facts, KEY_UUID) || start_of(later) <= last->started)
        return;
    run *part = run_create();
    part->version = xstrdup(later->version);
    part->started = xstrdup(later->started);
    part->finished = xstrdup(later->finished);
    require_zero(json_array_extend(part->command, later->command), "json_array_extend");
    require_zero(json_object_update(part->host, later->host), "json_object_update");
    json_t *kept = json_deep_copy(facts);
    (void)json_object_del(kept, KEY_REPEAT);
    props_set(kept, KEY_NOTES, json_array());
    props_set(part->details, KEY_EXCERPT, kept);
    props_set_text(part->details, KEY_SUBCOMMAND, SUBCOMMAND_CHECK);
    const finding *shortage = NULL;
    for (size_t i = 0; i < later->finding_count; i++)
        if (later->findings[i]->verdict == VERDICT_FAIL && !later->findings[i]->device &&
            strcmp(later->findings[i]->kind, "missing") == 0)
            shortage = later->findings[i];
    part->verdict = shortage ? VERDICT_FAIL : VERDICT_INCOMPLETE;
    finding *added = run_add_finding(
        part, part->verdict, "missing", props_text(facts, KEY_DEVICE),
        "the newest check of its host did not find it: %s",
        shortage ? shortage->message : "it has been removed or hidden, or has fallen off the bus");
    props_set_text(added->details, KEY_CAUSE, "absent");
    summary_set_brief(added, "is no longer found");
    add(self, later, part);
}

/* A comparison keeps no more of a result than its rate, so that is what finds it again. The fleet
 * then becomes one of its references. */
static void add_fleet_reference(const narrowed_list *self, const json_t *group,
                                const json_t *member) {
    const char *mark = json_string_value(json_array_get(member, MEMBER_MARK));
    double rate = group_member_rate(member);
    for (size_t i = 0; mark && i < self->count; i++)
        for (size_t j = 0; j < self->items[i].part->result_count; j++) {
            result *each = self->items[i].part->results[j];
            json_t *judged = json_object_get(each->details, KEY_JUDGED);
            if (!json_is_object(judged) ||
                !(fabs(result_speed(each) - rate) <= SAME_RATE_SHARE * rate))
                continue;
            json_t *reference = json_object();
            props_set_real(reference, KEY_RATE, props_real(group, KEY_MEDIAN));
            props_set_text(reference, KEY_UNIT, each->unit);
            props_set_real(reference, KEY_FAIL_BELOW, props_real(group, KEY_FAIL_BELOW));
            props_set_text(reference, KEY_BASIS, "the fleet's median");
            props_set_text(reference, KEY_VERDICT, mark);
            props_set(judged, "fleet", reference);
        }
}

static void add_fleet_references(const narrowed_list *self) {
    json_t *group, *member;
    size_t position, inner;
    for (size_t i = 0; i < self->count; i++)
        json_array_foreach (json_object_get(self->items[i].part->details, KEY_GROUPS), position,
                            group)
            json_array_foreach (json_object_get(group, KEY_MEMBERS), inner, member)
                add_fleet_reference(self, group, member);
}

/* A run that only listed the device is left out, unless there is no other. */
static void conclude(const narrowed_list *self, run_list *excerpts) {
    bool any = false;
    for (size_t i = 0; i < self->count; i++)
        any = any || has_evidence(self->items[i].part);
    for (size_t i = 0; i < self->count; i++) {
        run *part = self->items[i].part;
        if (any && !has_evidence(part)) {
            run_destroy(part);
            continue;
        }
        if (!any)
            part->verdict =
                run_add_finding(part, VERDICT_INCOMPLETE, "missing",
                                props_text(excerpt_facts(part), KEY_DEVICE),
                                "this run has no measurement of the device by itself; gemmbench "
                                "check makes them")
                    ->verdict;
        run_list_add(excerpts, part);
    }
}

/* A summary is made of findings and results, and a verdict may come from a note alone. */
static void summarize(run *part) {
    bool is_explained = part->verdict == verdict_of(part, false);
    part->summary =
        is_explained && (part->result_count || part->finding_count) ? summary_of(part) : NULL;
}

status excerpt_runs(run_list *runs, const char *name) {
    json_t *sightings = NULL;
    status outcome = sightings_find(runs, name, &sightings);
    if (outcome != STATUS_OK) {
        run_list_clear(runs);
        return outcome;
    }
    narrowed_list found = {0};
    for (size_t i = 0; i < runs->count; i++)
        if (json_is_object(json_array_get(sightings, i)))
            add(&found, runs->items[i], narrow_run(runs->items[i], json_array_get(sightings, i)));
    json_decref(sightings);
    add_fleet_references(&found);
    for (size_t i = 0; i < found.count; i++)
        repeat_note(found.items[i].whole, found.items[i].part);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_start);
    add_absence(&found, runs);
    run_list excerpts = {0};
    conclude(&found, &excerpts);
    free(found.items);
    for (size_t i = 0; i < excerpts.count; i++)
        summarize(excerpts.items[i]);
    for (size_t i = 0; i < runs->count; i++)
        if (run_lists_unreadable_files(runs->items[i])) {
            run_list_add(&excerpts, runs->items[i]);
            runs->items[i] = NULL;
        }
    run_list_clear(runs);
    *runs = excerpts;
    return STATUS_OK;
}
