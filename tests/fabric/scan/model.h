/* A seeded model of a fabric, on which the real pairing and diagnosis run. */
#pragma once

#include "base/random.h"
#include "fabric/scan/diagnosis.h"
#include "fabric/scan/pairing.h"
#include "tests/unit.h"

#include <math.h>

enum { MOST_HOSTS = 4097 };
#define FULL_GBS 48.0

/* Speeds are shares of FULL_GBS, and 0 stands for 1. */
typedef struct model {
    int hosts, group_size;
    bool hides_groups;
    bool is_shuffled;     /* the hosts' numbers do not follow the hidden groups */
    double tier;          /* the speed of each pair between groups */
    int corrupting_group; /* from 1; all pairs that leave it are wrong */
    uint64_t seed, draws;
    double least_gbs, baseline_tier_gbs;
    double speeds[MOST_HOSTS];
    double uplinks[MOST_HOSTS];  /* by group; its pairs share it, and 0 is no limit */
    double corrupts[MOST_HOSTS]; /* the chance that one of its pairs is wrong */
    int link[2];
    double link_speed;   /* NaN corrupts */
    int stalled_round;   /* from 1; the first host's pair runs at half its rate in it */
    double stall_chance; /* that any pair runs at 60% of its rate in a round */
    int groups[MOST_HOSTS];
    rail_evidence evidence;
    rail_diagnosis found;
} model;

static model fabric;

static model *model_of_size(int hosts, uint64_t seed) {
    diagnosis_clear(&fabric.found);
    rail_clear(&fabric.evidence);
    memset(&fabric, 0, sizeof fabric);
    fabric.hosts = hosts;
    fabric.seed = seed;
    return &fabric;
}

static double uniform(model *self) {
    return ((double)(random_draw(self->seed, self->draws++) >> 11) + 0.5) * 0x1p-53;
}

/* A normal factor with a deviation of 2%. */
static double noise(model *self) {
    double radius = sqrt(-2 * log(uniform(self)));
    return 1 + 0.02 * radius * cos(2 * M_PI * uniform(self));
}

static double speed_of(const model *self, int host) {
    return self->speeds[host] ? self->speeds[host] : 1;
}

static double rate_of(model *self, int one, int other, const int *exits) {
    double share = fmin(speed_of(self, one), speed_of(self, other));
    const int ends[] = {self->groups[one], self->groups[other]};
    for (int i = 0; i < 2 && ends[0] != ends[1]; i++)
        if (self->uplinks[ends[i]])
            share = fmin(share, self->uplinks[ends[i]] / exits[ends[i]]);
    if (ends[0] != ends[1] && self->tier)
        share = fmin(share, self->tier);
    if (ends[0] != ends[1] &&
        (ends[0] + 1 == self->corrupting_group || ends[1] + 1 == self->corrupting_group))
        return NAN;
    if (one == self->link[0] && other == self->link[1])
        share *= self->link_speed;
    if (one == 0 && rail_rounds(&self->evidence) + 1 == self->stalled_round)
        share /= 2;
    if (self->stall_chance && uniform(self) < self->stall_chance)
        share *= 0.6;
    bool is_wrong = uniform(self) < fmax(self->corrupts[one], self->corrupts[other]);
    return is_wrong ? NAN : FULL_GBS * share * noise(self);
}

static void scan(model *self) {
    static int partners[MOST_HOSTS], exits[MOST_HOSTS];
    static double rates[MOST_HOSTS];
    for (int host = 0; self->group_size && host < self->hosts; host++)
        self->groups[host] = host / self->group_size;
    for (int host = 0; self->is_shuffled && host < self->hosts; host++) {
        int other = (int)(uniform(self) * (host + 1)), group = self->groups[other];
        self->groups[other] = self->groups[host];
        self->groups[host] = group;
    }
    self->evidence = (rail_evidence){.hosts = self->hosts,
                                     .groups = self->hides_groups ? NULL : self->groups,
                                     .least_gbs = self->least_gbs,
                                     .baseline_tier_gbs = self->baseline_tier_gbs};
    for (round_kind kind; pairing_next(&self->evidence, self->seed, partners, &kind);) {
        memset(exits, 0, sizeof exits);
        for (int host = 0; host < self->hosts; host++) {
            if (partners[host] == NO_PARTNER)
                continue;
            assert_int_not_equal(partners[host], host);
            assert_int_equal(partners[partners[host]], host);
            exits[self->groups[host]] += self->groups[host] != self->groups[partners[host]];
        }
        for (int host = 0; host < self->hosts; host++)
            if (partners[host] > host)
                rates[host] = rate_of(self, host, partners[host], exits);
        rail_add_round(&self->evidence, kind, partners, rates);
        assert_in_range(rail_rounds(&self->evidence), 1, self->hosts > ALL_PAIRS_HOSTS ? 8 : 12);
    }
    self->found = diagnosis_of(&self->evidence);
}
