#include "fabric/scan/pairing.h"

#include "base/alloc.h"
#include "base/random.h"
#include "fabric/scan/round_plan.h"

#include <stdlib.h>

enum { LARGE_SURVEY_ROUNDS = 3, MOST_QUIET_ROUNDS = 3, MOST_LINK_REPEAT_ROUNDS = 2 };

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

/* Joins a free host with the one that is waiting for a partner. Returns who is waiting then. */
static int join_or_wait(round_plan *self, int waiting, int host) {
    if (!is_free(self, host))
        return waiting;
    if (waiting == NO_PARTNER)
        return host;
    join(self, waiting, host);
    return NO_PARTNER;
}

/* Neighbours are likely to share a switch, even where no topology says so. Their pairs clear hosts
 * whose rack has a slow uplink. */
static void pair_neighbours(round_plan *self) {
    const rail_evidence *evidence = self->evidence;
    for (int host = 1; host < evidence->hosts; host++)
        if (is_free(self, host - 1) &&
            rail_group_of(evidence, host - 1) == rail_group_of(evidence, host))
            join(self, host - 1, host);
    for (int host = 0, waiting = NO_PARTNER; host < evidence->hosts; host++)
        waiting = join_or_wait(self, waiting, host);
}

static void pair_at_random(round_plan *self, uint64_t seed) {
    int hosts = self->evidence->hosts, *order = xcalloc((size_t)hosts, sizeof *order);
    for (int i = 0; i < hosts; i++) {
        int place = (int)(random_draw(seed, (uint64_t)i) % (uint64_t)(i + 1));
        order[i] = order[place];
        order[place] = i;
    }
    for (int i = 0, waiting = NO_PARTNER; i < hosts; i++)
        waiting = join_or_wait(self, waiting, order[i]);
    free(order);
}

/* If half the hosts are slow, each pair may by chance have one of them, and all pairs look alike.
 * That cannot be once three hosts have all met, so this pairs two earlier partners of one host. */
static void close_triangle(round_plan *self) {
    const pair_sample *samples = self->evidence->samples;
    const pair_sample *end = samples + self->evidence->sample_count;
    for (const pair_sample *first = samples; first < end && first->round == 0; first++)
        for (const pair_sample *second = first + 1; second < end; second++)
            if (second->one == first->one && second->other != first->other) {
                join(self, first->other, second->other);
                return;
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

static bool has_suspect_behind_uplink(const round_plan *self) {
    for (int host = 0; host < self->evidence->hosts; host++)
        if (may_be_behind_uplink(&self->found->hosts[host]) && !is_free(self, host))
            return true;
    return false;
}

/* Slow links are not repeated beside suspects for which they might crowd an uplink. */
static void follow_up(round_plan *self) {
    pairing_follow_hosts(self);
    if (self->found->has_slow_paths && has_suspect_behind_uplink(self))
        return;
    if (self->pairs || self->evidence->rounds_of[ROUND_FOLLOW_UP] < MOST_LINK_REPEAT_ROUNDS) {
        pair_doubtful_groups(self);
        repeat_slow_links(self);
    }
}

/* Follow-ups come first, since they measure many pairs. But blame needs a quiet round, so the last
 * round is one if there has been none. */
static round_kind plan_further_round(round_plan *self, bool is_last) {
    int quiet_rounds = self->evidence->rounds_of[ROUND_QUIET];
    bool is_quiet_due = is_last && !quiet_rounds;
    if (!is_quiet_due)
        follow_up(self);
    if (self->pairs)
        return ROUND_FOLLOW_UP;
    if (quiet_rounds < MOST_QUIET_ROUNDS)
        pairing_choose_quiet(self);
    if (self->pairs || !is_quiet_due)
        return ROUND_QUIET;
    follow_up(self);
    return ROUND_FOLLOW_UP;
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
        close_triangle(&self);
        pair_at_random(&self, random_draw(seed, (uint64_t)round));
    } else if (round < survey + MOST_FURTHER_ROUNDS) {
        rail_diagnosis found = diagnosis_of(evidence);
        self.found = &found;
        *kind = plan_further_round(&self, round + 1 == survey + MOST_FURTHER_ROUNDS);
        diagnosis_clear(&found);
    }
    return self.pairs > 0;
}
