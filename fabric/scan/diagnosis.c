#include "fabric/scan/diagnosis.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/stats.h"
#include "fabric/scan/inquiry.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int link_order(const void *left, const void *right) {
    const link_diagnosis *one = left, *other = right;
    return one->one != other->one ? one->one - other->one : one->other - other->other;
}

static int sample_order(const void *left, const void *right) {
    const pair_sample *one = left, *other = right;
    if (one->one != other->one)
        return one->one - other->one;
    return one->other != other->other ? one->other - other->other : one->round - other->round;
}

static void link_add_sample(link_diagnosis *self, const pair_sample *sample) {
    double *best_of_kind = sample->kind == ROUND_QUIET ? &self->quiet_gbs : &self->loaded_gbs;
    *best_of_kind = fmax(*best_of_kind, sample->gbs);
    self->best_gbs = fmax(self->best_gbs, sample->gbs);
    self->was_wrong = self->was_wrong || isnan(sample->gbs);
    self->tries++;
}

static void gather_links(inquiry *self) {
    rail_diagnosis *found = &self->found;
    size_t count = self->evidence->sample_count;
    pair_sample *samples = xcalloc(count + 1, sizeof *samples);
    if (count)
        memcpy(samples, self->evidence->samples, count * sizeof *samples);
    qsort(samples, count, sizeof *samples, sample_order);
    found->links = xcalloc(count + 1, sizeof *found->links);
    link_diagnosis *last = NULL;
    for (const pair_sample *each = samples; each < samples + count; each++) {
        if (!last || last->one != each->one || last->other != each->other) {
            last = &found->links[found->link_count++];
            *last = (link_diagnosis){.one = each->one,
                                     .other = each->other,
                                     .best_gbs = NAN,
                                     .first_gbs = each->gbs,
                                     .loaded_gbs = NAN,
                                     .quiet_gbs = NAN};
            found->hosts[each->one].partners++;
            found->hosts[each->other].partners++;
        }
        link_add_sample(last, each);
        host_diagnosis *ends[] = {&found->hosts[each->one], &found->hosts[each->other]};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            ends[i]->best_gbs = fmax(ends[i]->best_gbs, each->gbs);
            ends[i]->worst_gbs = fmin(ends[i]->worst_gbs, each->gbs);
            double *best_of_kind =
                each->kind == ROUND_QUIET ? &ends[i]->quiet_gbs : &ends[i]->loaded_gbs;
            *best_of_kind = fmax(*best_of_kind, each->gbs);
            ends[i]->follow_ups += each->kind != ROUND_SURVEY;
        }
    }
    free(samples);
}

double diagnosis_upper_rate(const double *rates, size_t count, size_t least_hosts) {
    double *known = xcalloc(count + 1, sizeof *known);
    size_t size = stats_copy_known(rates, count, known);
    stats_sort(known, size);
    size_t faster = (size + SCAN_FAST_ONE_IN - 1) / SCAN_FAST_ONE_IN;
    faster = size_min(faster > least_hosts ? faster : least_hosts, size);
    double rate = size ? known[size - faster] : NAN;
    free(known);
    return rate;
}

static void note_faster_rounds(inquiry *self) {
    const rail_evidence *evidence = self->evidence;
    double *best = xcalloc((size_t)evidence->hosts, sizeof *best);
    for (size_t i = 0; i < evidence->sample_count; i++) {
        const pair_sample *each = &evidence->samples[i];
        const int ends[] = {each->one, each->other};
        for (size_t j = 0; j < COUNT_OF(ends); j++) {
            if (best[ends[j]] < SCAN_SLOW_SHARE * each->gbs)
                self->found.hosts[ends[j]].faster_round = each->round;
            best[ends[j]] = fmax(best[ends[j]], each->gbs);
        }
    }
    free(best);
}

static double median_of_links_from(const rail_diagnosis *found, double least) {
    double *rates = xcalloc(found->link_count + 1, sizeof *rates);
    size_t count = 0;
    for (const link_diagnosis *each = found->links; each < links_end(found); each++)
        if (each->best_gbs >= least)
            rates[count++] = each->best_gbs;
    double median = stats_median(rates, count);
    free(rates);
    return median;
}

/* The usual rate is the median of the pairs that come near what the faster hosts reach. If it is
 * under the user's demand, the pairs that meet the demand set it instead, however few they are. If
 * only noise lifts them over it, the whole rail is at fault, and hosts are only compared with it.
 */
static void set_limit(inquiry *self) {
    rail_diagnosis *found = &self->found;
    size_t hosts = (size_t)self->evidence->hosts;
    double *rates = xcalloc(hosts, sizeof *rates), demand = self->evidence->least_gbs;
    for (size_t i = 0; i < hosts; i++)
        rates[i] = found->hosts[i].best_gbs;
    double usual =
        median_of_links_from(found, SCAN_NOISE_SHARE * diagnosis_upper_rate(rates, hosts, 2));
    free(rates);
    double meeting = usual < demand ? median_of_links_from(found, demand) : NAN;
    found->usual_gbs = usual < SCAN_NOISE_SHARE * meeting ? meeting : usual;
    found->limit_gbs = SCAN_SLOW_SHARE * found->usual_gbs;
    if (found->usual_gbs >= demand)
        found->limit_gbs = fmax(found->limit_gbs, demand);
}

static void clear_fast_hosts(inquiry *self) {
    for (int host = 0; host < self->evidence->hosts; host++) {
        host_diagnosis *each = &self->found.hosts[host];
        if (each->state == HOST_CORRUPTING)
            continue;
        if (each->best_gbs >= self->found.limit_gbs)
            each->state = HOST_PASSED;
        tally_of(self, host)->members++;
        tally_of(self, host)->passed += each->state == HOST_PASSED;
    }
}

static double tier_limit(const inquiry *self) {
    return fmax(SCAN_SLOW_SHARE * self->found.tier_gbs, self->evidence->least_gbs);
}

static double slower_tier_of(const inquiry *self) {
    const rail_diagnosis *found = &self->found;
    bool has_groups = rail_group_count(self->evidence) > 1;
    double *rates = xcalloc(found->link_count + 1, sizeof *rates);
    size_t slow = 0, all = 0;
    for (const link_diagnosis *each = found->links; each < links_end(found); each++) {
        if (!has_sound_ends(found, each) || each->was_wrong ||
            (has_groups && !leaves_group(self, each)))
            continue;
        all++;
        if (each->best_gbs < found->limit_gbs)
            rates[slow++] = each->best_gbs;
    }
    bool is_tier =
        has_groups ? slow == all : slow >= SCAN_LEAST_RECOVERED && slow * SCAN_TIER_ONE_IN >= all;
    double gbs = is_tier ? stats_median(rates, slow) : NAN;
    free(rates);
    return gbs;
}

/* A slower tier is accepted if it meets every reference that speaks of it. A host that is alone in
 * its group can then reach no more than that tier's rate. */
static void find_tier(inquiry *self) {
    const rail_evidence *evidence = self->evidence;
    rail_diagnosis *found = &self->found;
    found->tier_gbs = slower_tier_of(self);
    double demand = fmax(evidence->least_gbs, SCAN_SLOW_SHARE * evidence->baseline_tier_gbs);
    found->accepts_tier = demand > 0 && found->tier_gbs >= demand;
    for (int host = 0; found->accepts_tier && host < evidence->hosts; host++)
        if (found->hosts[host].state == HOST_UNDECIDED && tally_of(self, host)->members == 1 &&
            found->hosts[host].best_gbs >= tier_limit(self)) {
            found->hosts[host].state = HOST_PASSED;
            tally_of(self, host)->passed++;
        }
}

/* A host that passed narrowly has pairs on both sides of the limit. So a link is also held against
 * what its own hosts reach, unless it misses the user's demand. */
static double link_limit(const inquiry *self, const link_diagnosis *link) {
    const rail_diagnosis *found = &self->found;
    if (found->accepts_tier && (leaves_group(self, link) || rail_group_count(self->evidence) == 1))
        return tier_limit(self);
    double ends = fmin(found->hosts[link->one].best_gbs, found->hosts[link->other].best_gbs);
    return fmin(found->limit_gbs, fmax(SCAN_SLOW_SHARE * ends, self->evidence->least_gbs));
}

static link_state state_of_wrong(const inquiry *self, const link_diagnosis *link) {
    if (has_corrupting_end(&self->found, link))
        return LINK_OF_HOST;
    bool is_of_group = group_of(self, link->one)->state == GROUP_CORRUPTING_UPLINK ||
                       group_of(self, link->other)->state == GROUP_CORRUPTING_UPLINK;
    return is_of_group && leaves_group(self, link) ? LINK_OF_GROUP : LINK_WRONG;
}

static link_state first_state_of(const inquiry *self, const link_diagnosis *link) {
    if (link->was_wrong)
        return state_of_wrong(self, link);
    if (!has_sound_ends(&self->found, link))
        return LINK_OF_HOST;
    double limit = link_limit(self, link);
    if (link->loaded_gbs >= limit)
        return link->first_gbs >= limit ? LINK_FAST : LINK_RECOVERED;
    if (link->quiet_gbs >= limit)
        return isnan(link->loaded_gbs) ? LINK_FAST : LINK_CONGESTED;
    return LINK_SUSPECT;
}

static void sort_links(inquiry *self) {
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        each->state = first_state_of(self, each);
        if (!leaves_group(self, each) || each->state == LINK_OF_HOST || each->was_wrong)
            continue;
        group_tally *ends[] = {tally_of(self, each->one), tally_of(self, each->other)};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            ends[i]->fast_exits += each->state != LINK_SUSPECT;
            ends[i]->slow_exits += each->state == LINK_SUSPECT;
        }
        group_of(self, each->one)->quiet_exits += !isnan(each->quiet_gbs);
        group_of(self, each->other)->quiet_exits += !isnan(each->quiet_gbs);
    }
}

/* There is time to measure only the slowest links in quiet rounds, and they speak for the rest. */
static void blame_links(inquiry *self) {
    bool is_slow_in_quiet = false;
    bool is_fast_in_quiet = diagnosis_count_links(&self->found, LINK_CONGESTED) > 0;
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        is_slow_in_quiet |= each->state == LINK_SUSPECT && !isnan(each->quiet_gbs);
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        if (each->state != LINK_SUSPECT)
            continue;
        if (!isnan(each->quiet_gbs) || (is_slow_in_quiet && !is_fast_in_quiet && each->tries > 1))
            each->state = LINK_SLOW;
        else if (is_fast_in_quiet)
            each->state = LINK_CONGESTED;
    }
}

rail_diagnosis diagnosis_of(const rail_evidence *evidence) {
    size_t hosts = (size_t)evidence->hosts, groups = (size_t)rail_group_count(evidence);
    inquiry self = {
        .evidence = evidence,
        .found = {.hosts = xcalloc(hosts, sizeof(host_diagnosis)),
                  .groups = xcalloc(groups, sizeof(group_diagnosis)),
                  .between_groups_gbs = NAN},
        .tallies = xcalloc(groups, sizeof *self.tallies),
    };
    for (size_t i = 0; i < hosts; i++)
        self.found.hosts[i] = (host_diagnosis){
            .best_gbs = NAN, .worst_gbs = NAN, .loaded_gbs = NAN, .quiet_gbs = NAN};
    for (size_t i = 0; i < groups; i++)
        self.found.groups[i].best_gbs = NAN;
    gather_links(&self);
    note_faster_rounds(&self);
    set_limit(&self);
    blame_corruption(&self);
    clear_fast_hosts(&self);
    find_tier(&self);
    sort_links(&self);
    blame_hosts(&self);
    blame_uplinks(&self);
    blame_links(&self);
    for (size_t i = 0; i < groups; i++)
        self.found.groups[i].has_fast_exit = self.tallies[i].fast_exits > 0;
    free(self.tallies);
    return self.found;
}

void diagnosis_clear(rail_diagnosis *self) {
    free(self->hosts);
    free(self->groups);
    free(self->links);
    *self = (rail_diagnosis){0};
}

const link_diagnosis *diagnosis_link(const rail_diagnosis *self, int one, int other) {
    link_diagnosis key = {.one = one < other ? one : other, .other = one < other ? other : one};
    return bsearch(&key, self->links, self->link_count, sizeof key, link_order);
}

bool diagnosis_is_faster(const rail_diagnosis *self, int host) {
    return self->usual_gbs < SCAN_SLOW_SHARE * self->hosts[host].best_gbs;
}

size_t diagnosis_count_links(const rail_diagnosis *self, link_state state) {
    size_t count = 0;
    for (const link_diagnosis *each = self->links; each < links_end(self); each++)
        count += each->state == state;
    return count;
}
