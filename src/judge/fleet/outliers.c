/* Finds the devices that are slower than their group or than their model's figure. */
#include "judge/fleet/findings.h"

#include "base/alloc.h"
#include "base/units.h"
#include "judge/node/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct shortfall {
    const fleet_sample *sample;
    double reference;
    const char *basis;
    bool is_of_all_reduce;
} shortfall;

static double rate_of(const shortfall *self) {
    return self->is_of_all_reduce ? self->sample->facts.all_reduce_gbs : self->sample->rate;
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
    const cause_text *why = cause_describe(sample->facts.cause);
    const char *unit = worst->is_of_all_reduce ? UNIT_GBS : props_text(group, KEY_UNIT);
    const char *title = worst->is_of_all_reduce ? "all-reduce" : props_text(group, KEY_CASE);
    double lost = 100 * (1 - share_of(worst));
    char *more = cases > 1 ? xformat(" (the worst of %zu slow cases)", cases) : xstrdup("");
    finding *added =
        fleet_report(into, sample->place.host, sample->place.id, sample->mark, "slow",
                     "%s: %s %s is %.1f%% under %s, %s%s: %s; %s", title,
                     format_number(rate_of(worst)).text, unit ? unit : "", lost, worst->basis,
                     format_number(worst->reference).text, more, why->words, why->remedy);
    summary_set_brief(added, "%s %.0f%% slow: %s", title, lost, why->words);
    props_set_text(added->details, KEY_CASE, title);
    props_set_text(added->details, KEY_CAUSE, why->name);
    props_set_real(added->details, KEY_SHORTFALL_PERCENT, lost);
    props_set_text(added->details, KEY_IDENTITY, sample->place.identity);
    fleet_share_blame(added, &sample->place);
    free(more);
}

static void report_clusters(const json_t *group, const spread *found, size_t count, run *into) {
    const char *model = props_text(group, KEY_MODEL), *unit = props_text(group, KEY_UNIT);
    fleet_report(into, NULL, NULL, VERDICT_WARN, "slow",
                 "%s on %s falls into two clusters: %zu at %s and %zu at %s %s; look for what sets "
                 "them apart, such as cooling, firmware or drivers",
                 props_text(group, KEY_CASE), model ? model : "an unnamed model", found->slow_count,
                 format_number(found->slow_median).text, count - found->slow_count,
                 format_number(found->fast_median).text, unit ? unit : "");
}

static shortfall mark_sample(fleet_sample *sample, const spread *found, size_t count) {
    verdict by_group = sample->rate < found->fail_below   ? VERDICT_FAIL
                       : sample->rate < found->warn_below ? VERDICT_WARN
                                                          : VERDICT_PASS;
    if (sample->facts.may_differ && by_group == VERDICT_FAIL)
        by_group = VERDICT_WARN;
    sample->mark = by_group > sample->facts.by_model ? by_group : sample->facts.by_model;
    if (sample->facts.by_model > by_group)
        return (shortfall){sample, sample->facts.expected, sample->facts.basis,
                           !isnan(sample->facts.all_reduce_gbs)};
    return (shortfall){sample, found->reference,
                       count == 2                          ? "the other of its kind"
                       : found->reference == found->median ? "its group's median"
                                                           : "the faster cluster",
                       false};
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
    spread *spreads = xcalloc(json_object_size(self->groups), sizeof *spreads), *found = spreads;
    double *rates = xcalloc(self->sample_count, sizeof *rates);
    shortfall *slow = xcalloc(self->sample_count, sizeof *slow);
    size_t slow_count = 0;
    for (size_t first = 0, end; first < self->sample_count; first = end, found++) {
        end = fleet_group_end(self, first);
        for (size_t i = first; i < end; i++)
            rates[i - first] = self->samples[i].rate;
        *found = spread_of(rates, end - first, allowed);
        if (found->slow_count)
            report_clusters(json_object_get(self->groups, self->samples[first].group), found,
                            end - first, into);
        for (size_t i = first; i < end; i++) {
            slow[slow_count] = mark_sample(&self->samples[i], found, end - first);
            slow_count += self->samples[i].mark != VERDICT_PASS;
        }
    }
    qsort(slow, slow_count, sizeof *slow, shortfall_order);
    json_t *known = known_slow(self);
    for (size_t first = 0, end; first < slow_count; first = end) {
        for (end = first + 1;
             end < slow_count &&
             fleet_place_order(&slow[end].sample->place, &slow[first].sample->place) == 0;)
            end++;
        if (!props_bool(known, slow[first].sample->place.identity))
            report_device(self, &slow[first], end - first, into);
    }
    json_decref(known);
    free(slow);
    free(rates);
    return spreads;
}
