#include "fabric/scan/diagnosis.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What is counted for each group on the way to its state. */
typedef struct group_tally {
    int members, passed, witnessed; /* of its hosts that do not corrupt */
    /* These count the links from its hosts that passed to such hosts of other groups. */
    int fast_exits, slow_exits;
    int witnessed_exits; /* slow ones, to groups that are fast with a third */
    bool is_repeated;    /* a slow one was measured again */
} group_tally;

typedef struct inquiry {
    const rail_evidence *evidence;
    rail_diagnosis found;
    group_tally *tallies;
} inquiry;

static const link_diagnosis *links_end(const rail_diagnosis *found) {
    return found->links + found->link_count;
}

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
        }
        link_add_sample(last, each);
        host_diagnosis *ends[] = {&found->hosts[each->one], &found->hosts[each->other]};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            ends[i]->best_gbs = fmax(ends[i]->best_gbs, each->gbs);
            ends[i]->follow_ups += each->kind != ROUND_SURVEY;
        }
    }
    free(samples);
}

double diagnosis_upper_rate(const double *rates, size_t count, size_t least_hosts) {
    double *known = xcalloc(count + 1, sizeof *known);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(rates[i]))
            known[size++] = rates[i];
    stats_sort(known, size);
    size_t faster = (size + SCAN_FAST_ONE_IN - 1) / SCAN_FAST_ONE_IN;
    faster = size_min(faster > least_hosts ? faster : least_hosts, size);
    double rate = size ? known[size - faster] : NAN;
    free(known);
    return rate;
}

/* The usual rate is the median of the pairs that come near what the faster hosts reach. If it is
 * under the user's demand, the whole rail is at fault, and hosts are only compared with it. */
static void set_limit(inquiry *self) {
    rail_diagnosis *found = &self->found;
    size_t hosts = (size_t)self->evidence->hosts, count = 0;
    double *rates = xcalloc(hosts + found->link_count, sizeof *rates);
    for (size_t i = 0; i < hosts; i++)
        rates[i] = found->hosts[i].best_gbs;
    double upper = diagnosis_upper_rate(rates, hosts, 2);
    for (const link_diagnosis *each = found->links; each < links_end(found); each++)
        if (each->best_gbs >= SCAN_SLOW_SHARE * upper)
            rates[count++] = each->best_gbs;
    found->usual_gbs = stats_median(rates, count);
    found->limit_gbs = SCAN_SLOW_SHARE * found->usual_gbs;
    if (found->usual_gbs >= self->evidence->least_gbs)
        found->limit_gbs = fmax(found->limit_gbs, self->evidence->least_gbs);
    free(rates);
}

static bool has_corrupting_end(const rail_diagnosis *found, const link_diagnosis *link) {
    return found->hosts[link->one].state == HOST_CORRUPTING ||
           found->hosts[link->other].state == HOST_CORRUPTING;
}

/* A host that always corrupts is wrong with hosts that are correct with others. */
static void blame_constant_corruption(inquiry *self) {
    host_diagnosis *hosts = self->found.hosts;
    int *witnesses = xcalloc((size_t)self->evidence->hosts, sizeof *witnesses);
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        if (!each->was_wrong)
            continue;
        hosts[each->one].wrong_partners++;
        hosts[each->other].wrong_partners++;
        witnesses[each->one] += !isnan(hosts[each->other].best_gbs);
        witnesses[each->other] += !isnan(hosts[each->one].best_gbs);
    }
    for (int host = 0; host < self->evidence->hosts; host++)
        if (isnan(hosts[host].best_gbs) && witnesses[host] >= SCAN_WITNESSES)
            hosts[host].state = HOST_CORRUPTING;
    free(witnesses);
}

/* A host that corrupts now and then is the common end of wrong pairs whose other hosts were wrong
 * with nobody else. */
static void blame_occasional_corruption(inquiry *self) {
    size_t hosts = (size_t)self->evidence->hosts;
    int *unexplained = xcalloc(2 * hosts, sizeof *unexplained), *witnesses = unexplained + hosts;
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->was_wrong && !has_corrupting_end(&self->found, each)) {
            unexplained[each->one]++;
            unexplained[each->other]++;
        }
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->was_wrong && !has_corrupting_end(&self->found, each)) {
            const host_diagnosis *all = self->found.hosts;
            witnesses[each->one] +=
                unexplained[each->other] == 1 && !isnan(all[each->other].best_gbs);
            witnesses[each->other] +=
                unexplained[each->one] == 1 && !isnan(all[each->one].best_gbs);
        }
    for (size_t host = 0; host < hosts; host++)
        if (witnesses[host] >= SCAN_WITNESSES)
            self->found.hosts[host].state = HOST_CORRUPTING;
    free(unexplained);
}

static group_tally *tally_of(const inquiry *self, int host) {
    return &self->tallies[rail_group_of(self->evidence, host)];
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

/* A host that passed narrowly has pairs on both sides of the limit. So a link is also held against
 * what its own hosts reach, unless it misses the user's demand. */
static double link_limit(const inquiry *self, const link_diagnosis *link) {
    const rail_diagnosis *found = &self->found;
    double ends = fmin(found->hosts[link->one].best_gbs, found->hosts[link->other].best_gbs);
    return fmin(found->limit_gbs, fmax(SCAN_SLOW_SHARE * ends, self->evidence->least_gbs));
}

static link_state first_state_of(const inquiry *self, const link_diagnosis *link) {
    const host_diagnosis *hosts = self->found.hosts;
    if (link->was_wrong)
        return has_corrupting_end(&self->found, link) ? LINK_OF_HOST : LINK_WRONG;
    if (hosts[link->one].state != HOST_PASSED || hosts[link->other].state != HOST_PASSED)
        return LINK_OF_HOST;
    double limit = link_limit(self, link);
    if (link->loaded_gbs >= limit)
        return link->first_gbs >= limit ? LINK_FAST : LINK_RECOVERED;
    return link->quiet_gbs >= limit ? LINK_CONGESTED : LINK_SUSPECT;
}

static bool leaves_group(const inquiry *self, const link_diagnosis *link) {
    return tally_of(self, link->one) != tally_of(self, link->other);
}

static void sort_links(inquiry *self) {
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        each->state = first_state_of(self, each);
        if (!leaves_group(self, each) || each->state == LINK_OF_HOST || each->state == LINK_WRONG)
            continue;
        group_tally *ends[] = {tally_of(self, each->one), tally_of(self, each->other)};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            ends[i]->fast_exits += each->state != LINK_SUSPECT;
            ends[i]->slow_exits += each->state == LINK_SUSPECT;
            ends[i]->is_repeated |= each->state == LINK_SUSPECT && each->tries > 1;
        }
    }
}

/* A host of another group is no witness if its own way out is in doubt. */
static void hear_witness(inquiry *self, int suspect, int witness, bool *met_a_passed_host) {
    host_diagnosis *accused = &self->found.hosts[suspect];
    if (accused->state != HOST_UNDECIDED || self->found.hosts[witness].state != HOST_PASSED)
        return;
    const group_tally *theirs = tally_of(self, witness);
    bool is_neighbour = theirs == tally_of(self, suspect);
    accused->witnesses += is_neighbour || theirs->fast_exits || !theirs->slow_exits;
    accused->needs_own_group &= !is_neighbour;
    met_a_passed_host[suspect] = true;
}

static void blame_hosts(inquiry *self) {
    host_diagnosis *hosts = self->found.hosts;
    bool *met = xcalloc((size_t)self->evidence->hosts, sizeof *met);
    for (int host = 0; host < self->evidence->hosts; host++)
        hosts[host].needs_own_group =
            hosts[host].state == HOST_UNDECIDED && tally_of(self, host)->passed;
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (!isnan(each->best_gbs)) {
            hear_witness(self, each->one, each->other, met);
            hear_witness(self, each->other, each->one, met);
        }
    for (int host = 0; host < self->evidence->hosts; host++) {
        host_diagnosis *each = &hosts[host];
        tally_of(self, host)->witnessed += met[host] && each->follow_ups;
        /* One more witness stands in for the follow-up of a scan that was cut short. */
        if (each->witnesses >= SCAN_WITNESSES + !each->follow_ups && !each->needs_own_group)
            each->state = HOST_SLOW;
    }
    free(met);
}

static void blame_whole_groups(inquiry *self) {
    for (int host = 0; host < self->evidence->hosts; host++) {
        const group_tally *tally = tally_of(self, host);
        host_diagnosis *each = &self->found.hosts[host];
        if (tally->members < 2 || tally->passed || each->state == HOST_CORRUPTING)
            continue;
        bool is_proven = tally->witnessed == tally->members;
        each->state = is_proven ? HOST_IN_SLOW_GROUP : HOST_UNDECIDED;
        group_diagnosis *group = &self->found.groups[rail_group_of(self->evidence, host)];
        group->state = is_proven ? GROUP_SLOW : GROUP_SOUND;
        group->best_gbs = fmax(group->best_gbs, each->best_gbs);
    }
}

static bool has_slow_uplink(const group_tally *tally) {
    return !tally->fast_exits && tally->witnessed_exits >= SCAN_WITNESSES && tally->is_repeated;
}

static void blame_uplinks(inquiry *self) {
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->state == LINK_SUSPECT && leaves_group(self, each)) {
            group_tally *one = tally_of(self, each->one), *other = tally_of(self, each->other);
            one->witnessed_exits += other->fast_exits > 0;
            other->witnessed_exits += one->fast_exits > 0;
        }
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        if (each->state != LINK_SUSPECT || !leaves_group(self, each))
            continue;
        const int ends[] = {each->one, each->other};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            group_diagnosis *group = &self->found.groups[rail_group_of(self->evidence, ends[i])];
            if (!has_slow_uplink(tally_of(self, ends[i])))
                continue;
            group->state = GROUP_SLOW_UPLINK;
            group->best_gbs = fmax(group->best_gbs, each->best_gbs);
            each->state = LINK_OF_GROUP;
        }
    }
}

/* Uplinks that are shared by design are fast in a quiet round, so it takes one to blame them. */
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
        self.found.hosts[i].best_gbs = NAN;
    for (size_t i = 0; i < groups; i++)
        self.found.groups[i].best_gbs = NAN;
    gather_links(&self);
    set_limit(&self);
    blame_constant_corruption(&self);
    blame_occasional_corruption(&self);
    clear_fast_hosts(&self);
    sort_links(&self);
    blame_hosts(&self);
    blame_whole_groups(&self);
    blame_uplinks(&self);
    blame_all_uplinks(&self);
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

size_t diagnosis_count_links(const rail_diagnosis *self, link_state state) {
    size_t count = 0;
    for (const link_diagnosis *each = self->links; each < links_end(self); each++)
        count += each->state == state;
    return count;
}
