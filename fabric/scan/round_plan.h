/* A round in the making. pairing.c chooses its kind and plans the survey. Each source file that
 * starts with "pairing_" holds one of the other parts that are declared here. */
#pragma once

#include "fabric/scan/diagnosis.h"

typedef struct round_plan {
    const rail_evidence *evidence;
    const rail_diagnosis *found;
    int *partners;
    int pairs;
} round_plan;

static inline void join(round_plan *self, int one, int other) {
    self->partners[one] = other;
    self->partners[other] = one;
    self->pairs++;
}

static inline bool is_free(const round_plan *self, int host) {
    return self->partners[host] == NO_PARTNER;
}

/* Tells whether a host is slow so far, and an uplink that it shares might still be the reason. */
static inline bool may_be_behind_uplink(const host_diagnosis *host) {
    return (host->state == HOST_UNDECIDED || host->state == HOST_SLOW) && host->witnesses &&
           !host->is_seen_directly && !host->needs_own_group;
}

/* Pairs the hosts that have not passed, and the others with any that are clearly faster. */
void pairing_follow_hosts(round_plan *self);
/* Returns the nearest free host that passed, or NO_PARTNER. */
int pairing_find_witness(const round_plan *self, int suspect, bool must_be_new);
/* Pairs suspects, and the hosts of slow links, so that no two pairs touch the same group. */
void pairing_choose_quiet(round_plan *self);
