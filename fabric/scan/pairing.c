#include "fabric/scan/pairing.h"

#include "base/alloc.h"
#include "base/random.h"
#include "fabric/scan/diagnosis.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

enum {
    LARGE_SURVEY_ROUNDS = 3,
    MOST_QUIET_ROUNDS = 2,
    MOST_LINK_REPEAT_ROUNDS = MOST_FURTHER_ROUNDS - MOST_QUIET_ROUNDS,
};

typedef struct round_plan {
    const rail_evidence *evidence;
    const rail_diagnosis *found;
    int *partners;
    int pairs;
} round_plan;

static void join(round_plan *self, int one, int other) {
    self->partners[one] = other;
    self->partners[other] = one;
    self->pairs++;
}

static bool is_free(const round_plan *self, int host) {
    return self->partners[host] == NO_PARTNER;
}

/* Two hosts meet twice, so that one stall cannot decide. */
static int survey_rounds(int hosts) {
    if (hosts > ALL_PAIRS_HOSTS)
        return LARGE_SURVEY_ROUNDS;
    return hosts == 2 ? 2 : hosts - 1 + hosts % 2;
}

/* This is a round-robin tournament on an odd number of seats: two hosts meet in the round that is
 * their sum. The host that would meet itself meets the one without a seat, if there is one. */
static void pair_in_turn(round_plan *self, int round) {
    int hosts = self->evidence->hosts, seats = hosts - 1 + hosts % 2;
    for (int host = 0; host < seats; host++) {
        int other = (round + seats - host) % seats;
        if (other > host)
            join(self, host, other);
        else if (other == host && seats < hosts)
            join(self, host, seats);
    }
}

/* Neighbours are likely to share a switch, even where no topology says so. Their pairs clear hosts
 * whose rack has a slow uplink. */
static void pair_neighbours(round_plan *self) {
    const rail_evidence *evidence = self->evidence;
    for (int host = 1; host < evidence->hosts; host++)
        if (is_free(self, host - 1) &&
            rail_group_of(evidence, host - 1) == rail_group_of(evidence, host))
            join(self, host - 1, host);
    for (int host = 0, waiting = NO_PARTNER; host < evidence->hosts; host++) {
        if (!is_free(self, host))
            continue;
        if (waiting != NO_PARTNER)
            join(self, waiting, host);
        waiting = is_free(self, host) ? host : NO_PARTNER;
    }
}

static void pair_at_random(round_plan *self, uint64_t seed) {
    int hosts = self->evidence->hosts, *order = xcalloc((size_t)hosts, sizeof *order);
    for (int i = 0; i < hosts; i++) {
        int place = (int)(random_draw(seed, (uint64_t)i) % (uint64_t)(i + 1));
        order[i] = order[place];
        order[place] = i;
    }
    for (int i = 1; i < hosts; i += 2)
        join(self, order[i - 1], order[i]);
    free(order);
}

/* Returns the nearest free host that passed, or NO_PARTNER. A host that the suspect has not met is
 * preferred. The search changes its direction with each follow-up, so that a host at the edge of a
 * rack meets one of its own rack. */
static int find_witness(const round_plan *self, int suspect, bool must_be_new) {
    const rail_evidence *evidence = self->evidence;
    const host_diagnosis *hosts = self->found->hosts;
    int step = hosts[suspect].follow_ups % 2 ? evidence->hosts - 1 : 1, known = NO_PARTNER;
    for (int host = (suspect + step) % evidence->hosts; host != suspect;
         host = (host + step) % evidence->hosts) {
        bool is_neighbour = rail_group_of(evidence, host) == rail_group_of(evidence, suspect);
        if (!is_free(self, host) || hosts[host].state != HOST_PASSED ||
            (hosts[suspect].needs_own_group && !is_neighbour))
            continue;
        if (!diagnosis_link(self->found, suspect, host))
            return host;
        known = known == NO_PARTNER && !must_be_new ? host : known;
    }
    return known;
}

static void pair_with_witness(round_plan *self, int suspect, bool must_be_new) {
    int witness = is_free(self, suspect) ? find_witness(self, suspect, must_be_new) : NO_PARTNER;
    if (witness != NO_PARTNER)
        join(self, suspect, witness);
}

/* Witnesses may be scarce, so undecided hosts come before those whose blame is only confirmed. */
static void pair_suspects(round_plan *self) {
    const rail_diagnosis *found = self->found;
    for (int host = 0; host < self->evidence->hosts; host++)
        if (found->hosts[host].state == HOST_UNDECIDED)
            pair_with_witness(self, host, false);
    for (int host = 0; host < self->evidence->hosts; host++) {
        const host_diagnosis *each = &found->hosts[host];
        if ((each->state == HOST_SLOW || each->state == HOST_IN_SLOW_GROUP) &&
            each->follow_ups < SCAN_WITNESSES)
            pair_with_witness(self, host, false);
    }
    for (size_t i = 0; i < found->link_count; i++) {
        const int ends[] = {found->links[i].one, found->links[i].other};
        for (size_t j = 0; found->links[i].state == LINK_WRONG && j < COUNT_OF(ends); j++)
            if (found->hosts[ends[j]].follow_ups < SCAN_WITNESSES)
                pair_with_witness(self, ends[j], true);
    }
}

/* Returns a free host that passed, among the groups that `is_wanted` marks, or NO_PARTNER. The
 * search starts at `first`. */
static int find_in_groups(const round_plan *self, const bool *is_wanted, int first) {
    for (int i = 0; i < self->evidence->hosts; i++) {
        int host = (first + i) % self->evidence->hosts;
        if (is_wanted[rail_group_of(self->evidence, host)] && is_free(self, host) &&
            self->found->hosts[host].state == HOST_PASSED)
            return host;
    }
    return NO_PARTNER;
}

static void pair_with_new_group(round_plan *self, int group, bool *is_wanted) {
    const rail_evidence *evidence = self->evidence;
    for (int each = 0; each < rail_group_count(evidence); each++)
        is_wanted[each] = each == group;
    int own = find_in_groups(self, is_wanted, 0);
    for (int each = 0; each < rail_group_count(evidence); each++)
        is_wanted[each] = each != group;
    for (size_t i = 0; i < self->found->link_count; i++) {
        const link_diagnosis *link = &self->found->links[i];
        int one = rail_group_of(evidence, link->one), other = rail_group_of(evidence, link->other);
        if (link->state != LINK_OF_HOST && (one == group || other == group))
            is_wanted[one] = is_wanted[other] = false;
    }
    int stranger = own == NO_PARTNER ? NO_PARTNER : find_in_groups(self, is_wanted, own);
    if (stranger != NO_PARTNER)
        join(self, own, stranger);
}

/* A sound group may by chance have met only a slow one. */
static void pair_doubtful_groups(round_plan *self) {
    int groups = rail_group_count(self->evidence);
    bool *is_wanted = xcalloc((size_t)groups, sizeof *is_wanted);
    for (int group = 0; group < groups; group++)
        if (!self->found->groups[group].has_fast_exit)
            pair_with_new_group(self, group, is_wanted);
    free(is_wanted);
}

static void repeat_slow_links(round_plan *self) {
    for (size_t i = 0; i < self->found->link_count; i++) {
        const link_diagnosis *each = &self->found->links[i];
        if (each->state == LINK_SUSPECT && each->tries == 1 && is_free(self, each->one) &&
            is_free(self, each->other))
            join(self, each->one, each->other);
    }
}

static bool awaits_quiet_round(const link_diagnosis *link) {
    return isnan(link->quiet_gbs) && (link->state == LINK_SUSPECT || link->state == LINK_OF_GROUP ||
                                      link->state == LINK_SLOW || link->state == LINK_CONGESTED);
}

static int slowest_first(const void *left, const void *right) {
    const link_diagnosis *one = left, *other = right;
    if (one->best_gbs != other->best_gbs)
        return one->best_gbs < other->best_gbs ? -1 : 1;
    return one->one != other->one ? one->one - other->one : one->other - other->other;
}

/* Takes the slowest links, of which no two may touch the same group. */
static void pair_quietly(round_plan *self) {
    link_diagnosis *links = xcalloc(self->found->link_count + 1, sizeof *links);
    bool *is_used = xcalloc((size_t)rail_group_count(self->evidence), sizeof *is_used);
    size_t count = 0;
    for (size_t i = 0; i < self->found->link_count; i++)
        if (awaits_quiet_round(&self->found->links[i]))
            links[count++] = self->found->links[i];
    qsort(links, count, sizeof *links, slowest_first);
    for (const link_diagnosis *each = links; each < links + count; each++) {
        bool *one = &is_used[rail_group_of(self->evidence, each->one)];
        bool *other = &is_used[rail_group_of(self->evidence, each->other)];
        if (*one || *other)
            continue;
        *one = *other = true;
        join(self, each->one, each->other);
    }
    free(is_used);
    free(links);
}

static round_kind plan_further_round(round_plan *self) {
    const int *rounds_of = self->evidence->rounds_of;
    pair_suspects(self);
    if (self->pairs || rounds_of[ROUND_FOLLOW_UP] < MOST_LINK_REPEAT_ROUNDS) {
        pair_doubtful_groups(self);
        repeat_slow_links(self);
    }
    if (self->pairs)
        return ROUND_FOLLOW_UP;
    if (rounds_of[ROUND_QUIET] < MOST_QUIET_ROUNDS)
        pair_quietly(self);
    return ROUND_QUIET;
}

bool pairing_next(const rail_evidence *evidence, uint64_t seed, int *partners, round_kind *kind) {
    int round = rail_rounds(evidence), survey = survey_rounds(evidence->hosts);
    round_plan self = {.evidence = evidence, .partners = partners};
    for (int host = 0; host < evidence->hosts; host++)
        partners[host] = NO_PARTNER;
    *kind = ROUND_SURVEY;
    if (round < survey && evidence->hosts <= ALL_PAIRS_HOSTS) {
        pair_in_turn(&self, round);
    } else if (round == 0) {
        pair_neighbours(&self);
    } else if (round < survey) {
        pair_at_random(&self, random_draw(seed, (uint64_t)round));
    } else if (round < survey + MOST_FURTHER_ROUNDS) {
        rail_diagnosis found = diagnosis_of(evidence);
        self.found = &found;
        *kind = plan_further_round(&self);
        diagnosis_clear(&found);
    }
    return self.pairs > 0;
}
