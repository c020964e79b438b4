/* A diagnosis in the making. Each source file that starts with "blame_" holds one of the steps that
 * are declared here, and diagnosis.c takes them in turn. */
#pragma once

#include "fabric/scan/diagnosis.h"

/* What is counted for each group on the way to its state. */
typedef struct group_tally {
    int members, passed, witnessed; /* of its hosts that do not corrupt */
    /* These count the links from its hosts that passed to such hosts of other groups. */
    int fast_exits, slow_exits;
    int witnessed_exits; /* slow ones, to groups that are fast with a third */
    bool is_slow_alone;  /* one of those was slow in a quiet round */
} group_tally;

typedef struct inquiry {
    const rail_evidence *evidence;
    rail_diagnosis found;
    group_tally *tallies;
} inquiry;

static inline group_tally *tally_of(const inquiry *self, int host) {
    return &self->tallies[rail_group_of(self->evidence, host)];
}

static inline group_diagnosis *group_of(const inquiry *self, int host) {
    return &self->found.groups[rail_group_of(self->evidence, host)];
}

static inline bool leaves_group(const inquiry *self, const link_diagnosis *link) {
    return rail_leaves_group(self->evidence, link->one, link->other);
}

static inline bool has_corrupting_end(const rail_diagnosis *found, const link_diagnosis *link) {
    return found->hosts[link->one].state == HOST_CORRUPTING ||
           found->hosts[link->other].state == HOST_CORRUPTING;
}

static inline bool has_sound_ends(const rail_diagnosis *found, const link_diagnosis *link) {
    return found->hosts[link->one].state == HOST_PASSED &&
           found->hosts[link->other].state == HOST_PASSED;
}

/* Finds the hosts and the uplinks that corrupt data. */
void blame_corruption(inquiry *self);
/* Finds the slow hosts, and the groups whose hosts are all slow. It needs the links' first states.
 */
void blame_hosts(inquiry *self);
/* Finds the uplinks that are slow, or narrower than the others. */
void blame_uplinks(inquiry *self);
