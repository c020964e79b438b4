/* Finds the devices that are slower than their group or than their model's figure. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/text.h"
#include "base/units.h"
#include "judge/fleet/groups.h"
#include "judge/fleet/machines.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"
#include "record/hosts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HOSTS_NAMED = 4 }; /* of a cluster */

typedef struct shortfall {
    fleet_sample *sample;
    const fleet_sample *judged; /* This is the sample, or its hardest run. */
    double reference;
    const char *basis;
    bool is_of_all_reduce;
    double usual_watts; /* the power limit of the members that set the reference */
    bool is_excused;    /* It is past the margin for a failure, but not clear of the spread. */
    bool is_in_tail;    /* It fails, but is not under the group's `one_case_fails_below`. */
} shortfall;

static double rate_of(const shortfall *self) {
    return self->is_of_all_reduce ? self->judged->facts.all_reduce_gbs : self->judged->rate;
}

static double share_of(const shortfall *self) {
    return rate_of(self) / self->reference;
}

/* Sorts by device, with each device's worst case first. */
static int shortfall_order(const void *left, const void *right) {
    const shortfall *one = left, *other = right;
    int order = fleet_place_order(&one->sample->place, &other->sample->place);
    if (!order)
        order = (int)other->sample->mark - (int)one->sample->mark;
    return order ? order : (share_of(one) > share_of(other)) - (share_of(one) < share_of(other));
}

static void report_device(const fleet *self, const shortfall *worst, size_t cases, run *into) {
    const fleet_sample *sample = worst->sample;
    const json_t *group = json_object_get(self->groups, sample->group);
    cause blamed = analysis_cause(&worst->judged->facts, 1 - share_of(worst), worst->usual_watts);
    /* The all-reduce of a sharded product is timed apart, so only the links can slow it. */
    if (worst->is_of_all_reduce && blamed == CAUSE_SLOW_PART)
        blamed = CAUSE_INTERCONNECT;
    const cause_text *why = cause_describe(blamed);
    const char *unit = worst->is_of_all_reduce ? UNIT_GBS : props_text(group, KEY_UNIT);
    const char *title = worst->is_of_all_reduce ? "all-reduce" : props_text(group, KEY_CASE);
    double lost = 100 * (1 - share_of(worst));
    char *more = cases > 1 ? xformat(" (the worst of %zu slow cases)", cases) : xstrdup("");
    if (worst->is_excused && sample->mark == VERDICT_WARN)
        text_append(&more, "", ", which the group's spread or noise could explain");
    char *where = machines_tell_apart(self, &worst->judged->place);
    finding *added = fleet_report(into, sample->place.host, sample->place.id, sample->mark, "slow",
                                  "%s%s: %s is %.1f%% under %s, %s%s: %s; %s", title, where,
                                  format_rate(rate_of(worst), unit).text, lost, worst->basis,
                                  format_rate_beside(worst->reference, rate_of(worst), unit).text,
                                  more, why->words, why->remedy);
    summary_set_brief(added, "is %.0f%% slow %s (%s)", lost, cause_because(blamed), title);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, why->name);
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, lost);
    props_set_text(added->details, KEY_IDENTITY, sample->place.identity);
    props_set_text(added->details, KEY_FILE, self->runs[worst->judged->place.run].file);
    fleet_share_blame(added, &sample->place);
    free(where);
    free(more);
}

/* Returns "16 at 760 TFLOP/s on n1, n2, n3 and 5 more". */
static char *cluster_phrase(const fleet_sample *members, size_t count, const cluster *part,
                            const char *unit) {
    json_t *hosts = json_array();
    const char *last = NULL;
    for (const fleet_sample *each = members; each < members + count; each++)
        if (each->rate >= part->least && each->rate <= part->most && each->place.host != last)
            list_add(hosts, value_text(last = each->place.host));
    char *names = hosts_phrase(hosts, MOST_HOSTS_NAMED);
    char *phrase =
        xformat("%zu at %s on %s", part->count, format_rate(part->median, unit).text, names);
    free(names);
    json_decref(hosts);
    return phrase;
}

static const char *host_at(const fleet_sample *members, double rate) {
    while (members->rate != rate)
        members++;
    return members->place.host;
}

/* Warns of a group that has clusters, or a wide range in which no member stands out. Returns false
 * if it has neither. */
static bool report_uneven(const json_t *group, const fleet_sample *members, size_t count,
                          const spread *whole, const cluster_list *found, run *into) {
    if (found->count < 2 && whole->wide_to == 0)
        return false;
    const char *model = props_text(group, KEY_MODEL);
    const char *unit = props_text(group, KEY_UNIT);
    char *parts = NULL;
    for (size_t i = 0; i < found->count; i++) {
        char *part = cluster_phrase(members, count, &found->items[i], unit);
        text_append(&parts, "; ", part);
        free(part);
    }
    char *shape =
        found->count > 1
            ? xformat("falls into %s clusters: %s", found->count == 2 ? "two" : "several", parts)
            : xformat("ranges from %s on %s to %s on %s", format_rate(whole->wide_from, unit).text,
                      host_at(members, whole->wide_from),
                      format_rate_beside(whole->wide_to, whole->wide_from, unit).text,
                      host_at(members, whole->wide_to));
    fleet_report(into, NULL, NULL, VERDICT_WARN, "slow",
                 "%s on %s %s. Look for what sets them apart, such as "
                 "cooling, power limits, firmware or drivers",
                 props_text(group, KEY_CASE), model ? model : "an unnamed model", shape);
    free(shape);
    free(parts);
    return true;
}

/* A rate from a doubtful timer may be too high. So it is left out if it is above every sound
 * rate, which keeps it from raising the reference. `scratch` has room for the group. */
static spread spread_of_members(const fleet_sample *members, size_t count, margins allowed,
                                double *scratch, cluster_list *clusters) {
    double fastest_sound = NAN;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = members[i].facts.noise;
        if (!members[i].facts.is_doubtful)
            fastest_sound = fmax(fastest_sound, members[i].rate);
    }
    stats_sort(scratch, count);
    double noise = scratch[(count - 1) / 2];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!(members[i].rate > fastest_sound))
            scratch[kept++] = members[i].rate;
    return spread_of(scratch, kept, noise, allowed, clusters);
}

static double usual_watts_of(const fleet_sample *members, size_t count, const spread *found,
                             double *scratch) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].rate >= found->reference && !isnan(members[i].facts.power_limit_w))
            scratch[kept++] = members[i].facts.power_limit_w;
    return stats_median(scratch, kept);
}

static shortfall mark_sample(fleet_sample *sample, const spread *found, margins allowed) {
    double margin = found->reference * (1 - allowed.fail);
    bool is_noisy =
        !allowed.is_fail_given &&
        sample->rate * exp(LEAST_NOISE_DEVIATIONS * (double)sample->facts.noise) >= margin;
    verdict by_group = sample->rate < found->fail_below   ? VERDICT_FAIL
                       : sample->rate < found->warn_below ? VERDICT_WARN
                                                          : VERDICT_PASS;
    if ((sample->facts.may_differ || is_noisy) && by_group == VERDICT_FAIL)
        by_group = VERDICT_WARN;
    sample->mark = by_group > sample->facts.by_model ? by_group : sample->facts.by_model;
    if (sample->facts.by_model > by_group)
        return (shortfall){.sample = sample,
                           .judged = sample,
                           .reference = sample->facts.expected,
                           .basis = sample->facts.basis,
                           .is_of_all_reduce = !isnan(sample->facts.all_reduce_gbs)};
    return (shortfall){
        .sample = sample,
        .judged = sample,
        .reference = found->reference,
        .basis = found->basis,
        .is_excused = sample->rate < margin && !sample->facts.may_differ,
        .is_in_tail = by_group > sample->facts.by_model && by_group == VERDICT_FAIL &&
                      sample->rate >= found->one_case_fails_below,
    };
}

/* Judges a group, and writes the shortfall of each member. */
static spread mark_group(fleet_sample *members, size_t count, margins allowed, double *scratch,
                         cluster_list *clusters, shortfall *each) {
    spread found = spread_of_members(members, count, allowed, scratch, clusters);
    double usual_watts = usual_watts_of(members, count, &found, scratch);
    for (size_t i = 0; i < count; i++) {
        each[i] = mark_sample(&members[i], &found, allowed);
        each[i].usual_watts = usual_watts;
    }
    return found;
}

/* Judges a group again by its hardest runs, and keeps each member's worse shortfall. It reports
 * an uneven group if `group` is given. */
static void mark_hardest(const json_t *group, fleet_sample *members, size_t count, margins allowed,
                         double *scratch, shortfall *each, run *into) {
    bool has_weaker = false;
    for (size_t i = 0; i < count; i++)
        has_weaker |= members[i].hardest != NULL;
    if (!has_weaker)
        return;
    fleet_sample *hardest = xcalloc(count, sizeof *hardest);
    shortfall *again = xcalloc(count, sizeof *again);
    for (size_t i = 0; i < count; i++)
        hardest[i] = *fleet_hardest(&members[i]);
    cluster_list clusters;
    spread found = mark_group(hardest, count, allowed, scratch, &clusters, again);
    if (group)
        report_uneven(group, hardest, count, &found, &clusters, into);
    for (size_t i = 0; i < count; i++)
        if (hardest[i].mark > members[i].mark) {
            members[i].mark = hardest[i].mark;
            each[i] = again[i];
            each[i].sample = &members[i];
            each[i].judged = fleet_hardest(&members[i]);
        }
    free(again);
    free(hardest);
}

/* Returns the index after the shortfalls of the device whose worst is at `first`. */
static size_t device_end(const shortfall *slow, size_t count, size_t first) {
    size_t end = first + 1;
    while (end < count &&
           fleet_place_order(&slow[end].sample->place, &slow[first].sample->place) == 0)
        end++;
    return end;
}

/* Tells whether a device has other results, and none of them has failed too or lost half as much as
 * its worst. `slow` are its slow results, and `cases` counts each device's results. */
static bool stands_alone(const shortfall *slow, size_t count, const json_t *cases) {
    if (count > 1)
        return slow[1].sample->mark != VERDICT_FAIL &&
               2 * (1 - share_of(&slow[1])) < 1 - share_of(slow);
    return props_int(cases, slow->sample->place.identity, 0) > 1;
}

/* Where each case has a slow tail of its own, every device has several chances to be in one. That
 * shows as many devices with just one slow result, and such a result must then lie further out. */
static void excuse_lone_results(shortfall *slow, size_t count, const json_t *cases) {
    json_t *lone_in_group = json_object();
    int64_t surplus = 0; /* of the devices with one slow result over those with several */
    for (size_t first = 0, end; first < count; first = end) {
        end = device_end(slow, count, first);
        const char *group = slow[first].sample->group;
        bool is_lone = stands_alone(&slow[first], end - first, cases);
        surplus += is_lone ? 1 : -1;
        slow[first].is_in_tail &= is_lone;
        props_set_int(lone_in_group, group, props_int(lone_in_group, group, 0) + is_lone);
    }
    for (size_t first = 0; first < count; first = device_end(slow, count, first))
        if (slow[first].is_in_tail &&
            surplus > props_int(lone_in_group, slow[first].sample->group, 0))
            slow[first].sample->mark = VERDICT_WARN;
    json_decref(lone_in_group);
}

/* Returns the identities of the devices that their own runs failed as slow. Those findings rest on
 * more evidence than a fleet keeps, so they are not repeated. */
static json_t *known_slow(const fleet *self) {
    json_t *known = json_object();
    for (size_t i = 0; i < self->fault_count; i++)
        if (self->faults[i].finding.verdict >= VERDICT_FAIL &&
            strcmp(self->faults[i].finding.kind, "slow") == 0)
            props_set_bool(known, self->faults[i].place.identity, true);
    return known;
}

spread *fleet_report_outliers(fleet *self, margins allowed, run *into) {
    groups_join(self);
    groups_report_uncompared(self, into);
    spread *spreads = xcalloc(json_object_size(self->groups), sizeof *spreads), *found = spreads;
    double *scratch = xcalloc(self->sample_count, sizeof *scratch);
    shortfall *slow = xcalloc(self->sample_count, sizeof *slow);
    json_t *cases = json_object();
    size_t slow_count = 0;
    for (size_t first = 0, end; first < self->sample_count; first = end, found++) {
        end = fleet_group_end(self, first);
        fleet_sample *members = self->samples + first;
        cluster_list clusters;
        const json_t *group = json_object_get(self->groups, members->group);
        shortfall *marked = slow + slow_count;
        *found = mark_group(members, end - first, allowed, scratch, &clusters, marked);
        bool is_told = report_uneven(group, members, end - first, found, &clusters, into);
        mark_hardest(is_told ? NULL : group, members, end - first, allowed, scratch, marked, into);
        for (fleet_sample *each = members; each < self->samples + end; each++) {
            props_set_int(cases, each->place.identity,
                          props_int(cases, each->place.identity, 0) + 1);
            slow[slow_count] = marked[each - members];
            slow_count += each->mark != VERDICT_PASS;
        }
    }
    qsort(slow, slow_count, sizeof *slow, shortfall_order);
    excuse_lone_results(slow, slow_count, cases);
    json_t *known = known_slow(self);
    for (size_t first = 0, end; first < slow_count; first = end) {
        end = device_end(slow, slow_count, first);
        if (!props_bool(known, slow[first].sample->place.identity))
            report_device(self, &slow[first], end - first, into);
    }
    json_decref(known);
    json_decref(cases);
    free(slow);
    free(scratch);
    return spreads;
}
