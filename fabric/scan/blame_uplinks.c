#include "base/alloc.h"
#include "base/stats.h"
#include "fabric/scan/inquiry.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* What left a group while other pairs were at work. */
typedef struct group_load {
    double best_gbs, total_gbs; /* of its pairs in one round */
    int faster_partners;        /* the groups of these had a clearly faster pair in that round */
    int narrow_rounds;          /* in which it had enough such partners */
    double most_gbs;            /* its highest total in any round */
} group_load;

/* Uplinks that are shared by design are fast in a quiet round, so it takes one to blame them. */
static bool has_slow_uplink(const group_tally *tally) {
    return !tally->fast_exits && tally->witnessed_exits >= SCAN_WITNESSES && tally->is_slow_alone;
}

static void blame_slow_uplinks(inquiry *self) {
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->state == LINK_SUSPECT && leaves_group(self, each)) {
            group_tally *one = tally_of(self, each->one), *other = tally_of(self, each->other);
            one->witnessed_exits += other->fast_exits > 0;
            other->witnessed_exits += one->fast_exits > 0;
            one->is_slow_alone |= other->fast_exits && !isnan(each->quiet_gbs);
            other->is_slow_alone |= one->fast_exits && !isnan(each->quiet_gbs);
        }
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        if (each->state != LINK_SUSPECT || !leaves_group(self, each))
            continue;
        const int ends[] = {each->one, each->other};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            group_diagnosis *group = group_of(self, ends[i]);
            if (!has_slow_uplink(tally_of(self, ends[i])) ||
                group->state == GROUP_CORRUPTING_UPLINK)
                continue;
            group->state = GROUP_SLOW_UPLINK;
            group->best_gbs = fmax(group->best_gbs, each->best_gbs);
            each->state = LINK_OF_GROUP;
        }
    }
}

static void blame_all_uplinks(inquiry *self) {
    double best = NAN;
    int slow = 0;
    bool was_quiet = false;
    for (int group = 0; group < rail_group_count(self->evidence); group++)
        if (self->tallies[group].fast_exits)
            return;
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->state == LINK_SUSPECT && leaves_group(self, each)) {
            best = fmax(best, each->best_gbs);
            was_quiet = was_quiet || !isnan(each->quiet_gbs);
            slow++;
        }
    if (slow < SCAN_WITNESSES || !was_quiet)
        return;
    self->found.between_groups_gbs = best;
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->state == LINK_SUSPECT && leaves_group(self, each))
            each->state = LINK_OF_GROUP;
    for (int host = 0; host < self->evidence->hosts; host++)
        if (self->found.hosts[host].state == HOST_UNDECIDED && tally_of(self, host)->members == 1 &&
            self->found.hosts[host].best_gbs >= SCAN_SLOW_SHARE * best)
            self->found.hosts[host].state = HOST_IN_SLOW_GROUP;
}

static bool is_loaded_exit(const inquiry *self, const pair_sample *sample) {
    return sample->kind != ROUND_QUIET && !isnan(sample->gbs) &&
           rail_leaves_group(self->evidence, sample->one, sample->other);
}

static void add_round_to_loads(const inquiry *self, const pair_sample *first,
                               const pair_sample *end, group_load *loads) {
    const rail_evidence *evidence = self->evidence;
    const host_diagnosis *hosts = self->found.hosts;
    for (group_load *each = loads; each < loads + rail_group_count(evidence); each++)
        *each = (group_load){.narrow_rounds = each->narrow_rounds, .most_gbs = each->most_gbs};
    for (const pair_sample *each = first; each < end; each++) {
        const int ends[] = {each->one, each->other};
        for (size_t i = 0; is_loaded_exit(self, each) && i < COUNT_OF(ends); i++) {
            group_load *own = &loads[rail_group_of(evidence, ends[i])];
            own->best_gbs = fmax(own->best_gbs, each->gbs);
            own->total_gbs += each->gbs;
        }
    }
    for (const pair_sample *each = first; each < end; each++) {
        if (!is_loaded_exit(self, each) || hosts[each->one].state != HOST_PASSED ||
            hosts[each->other].state != HOST_PASSED)
            continue;
        group_load *one = &loads[rail_group_of(evidence, each->one)];
        group_load *other = &loads[rail_group_of(evidence, each->other)];
        one->faster_partners += one->best_gbs < SCAN_NARROW_SHARE * other->best_gbs;
        other->faster_partners += other->best_gbs < SCAN_NARROW_SHARE * one->best_gbs;
    }
    for (group_load *each = loads; each < loads + rail_group_count(evidence); each++) {
        each->narrow_rounds += each->faster_partners >= SCAN_WITNESSES;
        each->most_gbs = fmax(each->most_gbs, each->total_gbs);
    }
}

/* Returns a new array with each group's load. */
static group_load *loads_of(const inquiry *self) {
    const rail_evidence *evidence = self->evidence;
    group_load *loads = xcalloc((size_t)rail_group_count(evidence), sizeof *loads);
    for (size_t first = 0, end = 0; first < evidence->sample_count; first = end) {
        while (end < evidence->sample_count &&
               evidence->samples[end].round == evidence->samples[first].round)
            end++;
        add_round_to_loads(self, evidence->samples + first, evidence->samples + end, loads);
    }
    return loads;
}

static bool has_narrow_end(const inquiry *self, const link_diagnosis *link) {
    return leaves_group(self, link) && (group_of(self, link->one)->state == GROUP_NARROW_UPLINK ||
                                        group_of(self, link->other)->state == GROUP_NARROW_UPLINK);
}

/* An uplink that has lost cables is fast for one pair. It shows under load, where its pairs are
 * slower than their partners' other pairs. A group with more hosts than the others shows that too,
 * so the pairs must also add up to less than the usual group's do. */
static void blame_narrow_uplinks(inquiry *self) {
    size_t count = (size_t)rail_group_count(self->evidence);
    group_load *loads = loads_of(self);
    double *totals = xcalloc(count, sizeof *totals);
    for (size_t i = 0; i < count; i++)
        totals[i] = loads[i].most_gbs;
    double usual = stats_median(totals, count);
    for (size_t i = 0; i < count; i++) {
        group_diagnosis *group = &self->found.groups[i];
        if (group->state != GROUP_SOUND || loads[i].narrow_rounds < SCAN_WITNESSES ||
            loads[i].most_gbs >= SCAN_NARROW_SHARE * usual)
            continue;
        group->state = GROUP_NARROW_UPLINK;
        group->best_gbs = loads[i].most_gbs;
        group->others_gbs = usual;
    }
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (has_narrow_end(self, each) &&
            (each->state == LINK_SUSPECT || each->state == LINK_CONGESTED ||
             each->state == LINK_RECOVERED))
            each->state = LINK_OF_GROUP;
    free(totals);
    free(loads);
}

void blame_uplinks(inquiry *self) {
    blame_slow_uplinks(self);
    blame_all_uplinks(self);
    blame_narrow_uplinks(self);
}
