#include "judge/fleet/tables.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/groups.h"
#include "judge/fleet/machines.h"
#include "judge/node/summary.h"
#include "record/groups.h"
#include "record/hosts.h"
#include "record/sign_off.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WORST_SHOWN = 3, DRIFT_SHOWN = 32 };

static void add_worst(const fleet *runs, const fleet_sample *members, size_t count, double median,
                      size_t number, const char *unit, json_t *rows) {
    const fleet_sample *last = NULL;
    for (size_t shown = 0; shown < WORST_SHOWN && shown + 1 < count; shown++) {
        const fleet_sample *next = NULL;
        for (const fleet_sample *each = members; each < members + count; each++) {
            bool after_last =
                !last || each->rate > last->rate || (each->rate == last->rate && each > last);
            if (after_last && (!next || each->rate < next->rate))
                next = each;
        }
        if (!next || next->rate >= median)
            return;
        json_t *row = json_object();
        props_set_int(row, KEY_GROUP, (int64_t)number);
        props_set_text(row, KEY_HOST, next->place.host);
        props_set_text(row, KEY_DEVICE, next->place.id);
        props_set_real(row, KEY_RATE, next->rate);
        props_set_text(row, KEY_UNIT, unit);
        props_set_real(row, "of_median_percent", 100 * next->rate / median);
        props_set_real(row, KEY_CLOCK_MHZ, next->facts.clock_mhz);
        props_set_text(row, KEY_VERDICT, verdict_name(next->mark));
        machines_tell_row_apart(runs, &next->place, row);
        list_add(rows, row);
        last = next;
    }
}

/* Adds a group of the devices with faults. Without it, the heat map would colour a GPU that
 * computes wrongly by its other, good rates. */
static void add_faulty(const fleet *runs, json_t *pictures) {
    json_t *picture = group_create("faults that the runs found", NULL, NAN, NAN, NAN);
    for (size_t i = 0; i < runs->fault_count;) {
        const fleet_place *place = &runs->faults[i].place;
        verdict worst = VERDICT_PASS;
        for (; i < runs->fault_count && runs->faults[i].place.host == place->host &&
               runs->faults[i].place.id == place->id;
             i++) {
            const finding *found = &runs->faults[i].finding;
            if (found->verdict > worst && strcmp(found->kind, "slow") != 0)
                worst = found->verdict;
        }
        if (worst > VERDICT_WARN && place->id)
            group_add_member(picture, place->host, place->id, NAN, worst);
    }
    if (json_array_size(json_object_get(picture, KEY_MEMBERS)) > 0)
        list_add(pictures, json_incref(picture));
    json_decref(picture);
}

void compare_show_groups(const fleet *runs, const spread *spreads, run *into) {
    json_t *rows = json_array(), *worst = json_array(), *pictures = json_array();
    for (size_t first = 0, end; first < runs->sample_count; first = end, spreads++) {
        end = fleet_group_end(runs, first);
        const json_t *group = json_object_get(runs->groups, runs->samples[first].group);
        char *title = groups_title(runs, first, end);
        json_t *picture = group_create(title, props_text(group, KEY_UNIT), spreads->median,
                                       spreads->warn_below, spreads->fail_below);
        int64_t slow = 0;
        for (const fleet_sample *each = runs->samples + first; each < runs->samples + end; each++) {
            group_add_member(picture, each->place.host, each->place.id, each->rate, each->mark);
            slow += each->mark != VERDICT_PASS;
        }
        list_add(pictures, picture);
        json_t *row = json_object();
        props_set_int(row, KEY_GROUP, (int64_t)json_array_size(pictures));
        props_set_int(row, KEY_MEMBERS, (int64_t)(end - first));
        props_set_real(row, KEY_MEDIAN, spreads->median);
        props_set_text(row, KEY_UNIT, props_text(group, KEY_UNIT));
        props_set_real(row, "spread_percent",
                       end - first > 1 ? 100 * spreads->deviation / spreads->median : NAN);
        props_set_int(row, "slow", slow);
        props_set_text(row, KEY_CASE, title);
        list_add(rows, row);
        add_worst(runs, runs->samples + first, end - first, spreads->median,
                  json_array_size(pictures), props_text(group, KEY_UNIT), worst);
        free(title);
    }
    add_faulty(runs, pictures);
    props_set(into->tables, KEY_GROUPS, rows);
    props_set(into->tables, "slowest", worst);
    props_set(into->details, KEY_GROUPS, pictures);
}

void compare_show_drift(json_t *rows, run *into) {
    json_t *shown = json_array();
    for (size_t i = 0; i < json_array_size(rows) && i < DRIFT_SHOWN; i++)
        list_add(shown, json_incref(json_array_get(rows, i)));
    props_set(into->tables,
              json_array_size(rows) > DRIFT_SHOWN ? "drift, the greatest losses" : "drift", shown);
    props_set(into->details, "drift", rows);
}

static int finding_order(const void *left, const void *right) {
    const finding *one = *(finding *const *)left, *other = *(finding *const *)right;
    int order = fleet_name_order(one->host, other->host);
    if (!order)
        order = fleet_name_order(one->device, other->device);
    if (!order)
        order = fleet_name_order(one->kind, other->kind);
    return order ? order : fleet_name_order(one->message, other->message);
}

/* Returns a row for one host's findings, or NULL if none of them fails the host. */
static json_t *failing_row(const run *record, finding *const *findings, size_t count) {
    const finding *worst = NULL;
    const char *last = NULL;
    char *devices = NULL;
    for (size_t i = 0; i < count; i++) {
        const finding *each = findings[i];
        if (!finding_blamed_host(record, each))
            continue;
        if (!worst || each->verdict > worst->verdict)
            worst = each;
        if (each->verdict > VERDICT_WARN && each->device &&
            fleet_name_order(each->device, last) != 0)
            text_append(&devices, " ", last = each->device);
    }
    json_t *row = worst && worst->verdict > VERDICT_WARN ? json_object() : NULL;
    if (row) {
        const char *brief = props_text(worst->details, KEY_BRIEF);
        props_set_text(row, KEY_HOST, worst->host);
        props_set_text(row, KEY_VERDICT, verdict_name(worst->verdict));
        props_set_text(row, KEY_DEVICES, devices);
        props_set_text(row, "why", brief ? brief : worst->message);
    }
    free(devices);
    return row;
}

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* Names as many of the failing hosts as fit. */
static char *summary_line(const fleet *runs, const json_t *failing) {
    size_t hosts = json_object_size(runs->hosts), count = json_array_size(failing);
    char *line = xformat("%zu run%s from %zu host%s; %zu failing or missing", runs->run_count,
                         plural(runs->run_count), hosts, plural(hosts), count);
    for (size_t i = 0; i < count; i++) {
        const char *host = props_text(json_array_get(failing, i), KEY_HOST);
        bool fits = strlen(line) + strlen(host) + strlen(", , ...") <= SUMMARY_MAX_BYTES;
        text_append(&line, i ? ", " : ": ", fits ? host : "...");
        if (!fits)
            break;
    }
    return line;
}

void compare_show_failing(const fleet *runs, run *into) {
    finding **findings = into->findings;
    if (into->finding_count > 1)
        qsort((void *)findings, into->finding_count, sizeof *findings, finding_order);
    json_t *rows = json_array();
    for (size_t first = 0, end; first < into->finding_count; first = end) {
        for (end = first + 1; end < into->finding_count &&
                              fleet_name_order(findings[end]->host, findings[first]->host) == 0;)
            end++;
        json_t *row = failing_row(into, findings + first, end - first);
        if (row)
            list_add(rows, row);
    }
    into->summary = summary_line(runs, rows);
    props_set(into->tables, KEY_FAILING_HOSTS, rows);
}
