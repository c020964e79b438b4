/* Compares each device's rates with its own earlier rates in a baseline fleet. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "base/units.h"
#include "judge/fleet/changes.h"
#include "judge/fleet/machines.h"
#include "judge/node/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Each fleet interns its own texts, so they are compared by content here. The power limit is not
 * part of the key, because a limit that has been lowered since is a drift to report. */
static int sample_key_order(const void *left, const void *right) {
    const fleet_sample *one = left, *other = right;
    int order = strcmp(one->place.identity, other->place.identity);
    if (!order)
        order = strcmp(one->likeness, other->likeness);
    return order ? order : strcmp(one->peer, other->peer);
}

static int worst_first(const void *left, const void *right) {
    const change *one = left, *other = right;
    int order = (int)other->verdict - (int)one->verdict;
    if (!order)
        order = (one->share > other->share) - (one->share < other->share);
    if (!order)
        order = fleet_place_order(&one->now->place, &other->now->place);
    return order ? order : sample_key_order(one->now, other->now);
}

static size_t find_changes(fleet *self, const fleet *baseline, change *changes) {
    size_t count = 0;
    for (size_t i = 0; baseline->sample_count && i < self->sample_count; i++) {
        fleet_sample *now = &self->samples[i];
        const fleet_sample *before =
            bsearch(now, baseline->samples, baseline->sample_count, sizeof *now, sample_key_order);
        if (!before)
            continue;
        changes[count++] = (change){.now = now, .before = before};
        now->is_unjudged = false;
    }
    return count;
}

/* Reports once that whole groups have slowed, by the group that lost most. */
static void report_shared(const fleet *self, const change *changes, size_t count, run *into) {
    const change *worst = NULL;
    json_t *devices = json_object(); /* It counts those of each group that has slowed. */
    for (const change *each = changes; each < changes + count; each++) {
        if (each->shared_loss == 0)
            continue;
        props_set_int(devices, each->now->group, props_int(devices, each->now->group, 0) + 1);
        if (!worst || each->shared_loss > worst->shared_loss)
            worst = each;
    }
    if (worst) {
        const json_t *group = json_object_get(self->groups, worst->now->group);
        const char *model = props_text(group, KEY_MODEL);
        size_t cases = json_object_size(devices);
        char *more = cases > 1 ? xformat(" (the worst of %zu such cases)", cases) : xstrdup("");
        finding *added = fleet_report(into, NULL, NULL, VERDICT_WARN, "drift",
                                      "%s on %s is %.1f%% under the baseline, as the median of %zu "
                                      "devices%s; look for what they "
                                      "share, such as a new driver or library, or warmer air",
                                      props_text(group, KEY_CASE),
                                      model ? model : "an unnamed model", 100 * worst->shared_loss,
                                      (size_t)props_int(devices, worst->now->group, 0), more);
        props_set_real(added->details, KEY_SHORTFALL_PERCENT, 100 * worst->shared_loss);
        free(more);
    }
    json_decref(devices);
}

static json_t *report_change(const fleet *self, const change *moved, run *into) {
    const fleet_place *here = &moved->now->place, *there = &moved->before->place;
    const json_t *group = json_object_get(self->groups, moved->now->group);
    const char *unit = props_text(group, KEY_UNIT);
    bool stayed = strcmp(here->host, there->host) == 0 && strcmp(here->id, there->id) == 0;
    char *was = stayed ? NULL : xformat("%s %s", there->host, there->id);
    json_t *row = json_object();
    props_set_text(row, KEY_HOST, here->host);
    props_set_text(row, KEY_DEVICE, here->id);
    props_set_text(row, KEY_CASE, props_text(group, KEY_CASE));
    props_set_real(row, KEY_BEFORE, moved->before->rate);
    props_set_real(row, KEY_NOW, moved->now->rate);
    props_set_text(row, KEY_UNIT, unit);
    props_set_real(row, "change_percent", 100 * (moved->share - 1));
    props_set_text(row, "was", was);
    machines_tell_row_apart(self, here, row);
    if (moved->verdict != VERDICT_PASS) {
        cause blamed = analysis_cause(&moved->now->facts, 1 - moved->share,
                                      moved->before->facts.power_limit_w);
        const cause_text *why = cause_describe(blamed);
        char *pooled = moved->pooled_count
                           ? xformat(", and %u of its results are %.1f%% down together",
                                     moved->pooled_count, 100 * moved->pooled_loss)
                           : xstrdup("");
        char *where = machines_tell_apart(self, here);
        finding *added = fleet_report(
            into, here->host, here->id, moved->verdict, "drift",
            "%s%s: %s is %.1f%% under its own %s of %s%s%s%s: %s; %s", props_text(group, KEY_CASE),
            where, format_rate(moved->now->rate, unit).text, 100 * (1 - moved->share),
            format_rate_beside(moved->before->rate, moved->now->rate, unit).text, there->started,
            was ? ", when it was " : "", was ? was : "", pooled, why->words, why->remedy);
        summary_set_brief(added, "has become %.0f%% slower %s (%s)", 100 * (1 - moved->share),
                          cause_because(blamed), props_text(group, KEY_CASE));
        props_set_text(added->details, KEY_CASE, props_text(group, KEY_CASE));
        props_set_real(added->details, KEY_SHORTFALL_PERCENT, 100 * (1 - moved->share));
        props_set_text(added->details, KEY_IDENTITY, here->identity);
        props_set_text(added->details, KEY_FILE, self->runs[here->run].file);
        fleet_share_blame(added, here);
        free(where);
        free(pooled);
    }
    free(was);
    return row;
}

/* Reports the baseline's devices that have no comparable result now. A host with no rate at all is
 * named once. The baseline's samples must be sorted by identity. */
static void report_unmatched(const fleet *self, const fleet *baseline, const json_t *matched,
                             run *into) {
    json_t *measured = json_object(), *named = json_object();
    for (size_t i = 0; i < self->sample_count; i++)
        props_set_bool(measured, self->samples[i].place.host, true);
    for (size_t i = 0; i < baseline->sample_count; i++) {
        const fleet_place *was = &baseline->samples[i].place;
        if ((i > 0 && was->identity == baseline->samples[i - 1].place.identity) ||
            props_bool(matched, was->identity))
            continue;
        if (was->is_job)
            fleet_report(into, NULL, NULL, VERDICT_WARN, "missing",
                         "%s is in the baseline, but has no like result now", was->identity);
        else if (props_bool(measured, was->host))
            fleet_report(into, was->host, was->id, VERDICT_WARN, "missing",
                         "%s is in the baseline, but has no like result now", was->identity);
        else if (!props_bool(named, was->host))
            fleet_report(into, was->host, NULL, VERDICT_WARN, "missing",
                         "%s is in the baseline, but has no result now", was->host);
        props_set_bool(named, was->host, true);
    }
    json_decref(named);
    json_decref(measured);
}

json_t *fleet_report_drift(fleet *self, fleet *baseline, margins allowed, run *into) {
    if (baseline->sample_count)
        qsort(baseline->samples, baseline->sample_count, sizeof *baseline->samples,
              sample_key_order);
    change *changes = xcalloc(self->sample_count, sizeof *changes);
    size_t count = find_changes(self, baseline, changes);
    changes_judge(changes, count, allowed);
    report_shared(self, changes, count, into);
    qsort(changes, count, sizeof *changes, worst_first);
    json_t *rows = json_array(), *matched = json_object();
    for (size_t i = 0; i < count; i++) {
        if (!props_bool(matched, changes[i].now->place.identity))
            list_add(rows, report_change(self, &changes[i], into));
        props_set_bool(matched, changes[i].now->place.identity, true);
    }
    if (count == 0)
        fleet_report(
            into, NULL, NULL, VERDICT_INCOMPLETE, "config",
            "the baseline has no like result of any of these devices, so no drift was judged");
    else
        report_unmatched(self, baseline, matched, into);
    json_decref(matched);
    free(changes);
    return rows;
}
