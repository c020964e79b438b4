/* Decides from a rail's evidence where the blame lies. It is a pure function of that evidence.
 *
 * A pair is no faster than its slower host. So one fast pair clears both of its hosts, while a slow
 * pair says nothing until one of its hosts has been cleared by another.
 *
 * The usual rate is the median of the pairs that come near what the fastest third of the hosts
 * reach. If most hosts miss --min-gbs, those that meet it and are 8% faster set it instead. With
 * fewer fast hosts than a third, the scan cannot tell who is right, and only warns if the others
 * meet
 * --min-gbs or a baseline. If no two fast hosts meet, only a reference helps.
 *
 * Slow hosts may be left undecided if a fifth of the pairs stall once, as four do among 16 hosts,
 * or if their group has too few sound hosts for each to meet one. Without a topology, a host that
 * corrupts now and then is named only if it is the only one, and a tier needs a fifth of the pairs,
 * so a slow uplink in a small job can pass for one. */
#pragma once

#include "fabric/scan/evidence.h"

typedef enum host_state {
    HOST_UNDECIDED,
    HOST_PASSED,
    HOST_SLOW,
    HOST_CORRUPTING,
    HOST_IN_SLOW_GROUP, /* the blame is its group's, or that of the links between all groups */
} host_state;

typedef struct host_diagnosis {
    host_state state;
    double best_gbs;   /* NaN if none of its pairs was correct */
    double worst_gbs;  /* the same */
    double loaded_gbs; /* its best beside other pairs */
    double quiet_gbs;  /* its best in a quiet round; NaN if it had none */
    int partners;
    int faster_round;     /* the last round in which it was clearly faster than ever before */
    int slow_paths;       /* hosts that passed, with which it was slow although it passed too */
    int witnesses;        /* hosts that passed, with which it was slow */
    int wrong_partners;   /* hosts with which its data arrived wrong */
    int follow_ups;       /* measurements after the survey */
    bool needs_own_group; /* its group has a host that passed, and the two have not met */
    /* It has met all other hosts, or a sound one of its own switch, so no uplink explains its rate.
     */
    bool is_seen_directly;
} host_diagnosis;

typedef enum link_state {
    LINK_FAST,
    LINK_RECOVERED, /* slow at first, and fast when it was repeated */
    LINK_OF_HOST,   /* slow or wrong, but one of its hosts explains that, or still may */
    LINK_OF_GROUP,  /* slow or wrong, like others that leave one of its groups */
    LINK_SUSPECT,   /* slow, but not confirmed */
    LINK_CONGESTED, /* slow only while other pairs were at work */
    LINK_SLOW,
    LINK_WRONG,
} link_state;

/* All the samples of one pair of hosts. A stall can only lower a rate, so the best one counts. */
typedef struct link_diagnosis {
    int one, other;
    link_state state;
    int tries;
    bool was_wrong;
    /* The best of all its rates, the first, the best beside other pairs, and the best in a quiet
     * round. Each is NaN if there is none. */
    double best_gbs, first_gbs, loaded_gbs, quiet_gbs;
} link_diagnosis;

typedef enum group_state {
    GROUP_SOUND,
    GROUP_SLOW,              /* all its hosts are slow, with every partner */
    GROUP_SLOW_UPLINK,       /* its hosts are fast with one another, and slow with all others */
    GROUP_NARROW_UPLINK,     /* when all hosts work, its uplink carries less than the others' do */
    GROUP_CORRUPTING_UPLINK, /* several of its hosts got wrong data, and only with other groups */
} group_state;

typedef struct group_diagnosis {
    group_state state;
    double best_gbs;    /* the best of the rates that show its fault */
    double others_gbs;  /* what the usual group reaches instead, if its uplink is narrow */
    int quiet_exits;    /* pairs with other groups that were measured in a quiet round */
    bool has_fast_exit; /* one of its hosts was fast with a host of another group */
} group_diagnosis;

typedef struct rail_diagnosis {
    double usual_gbs; /* the rate of a sound pair; NaN if no pair was correct */
    double limit_gbs; /* a pair under this is slow */
    /* If the pairs between groups are slow as a rule, or without groups many pairs of sound hosts
     * are, this is their median rate, and otherwise NaN. A reference may accept it as the design.
     */
    double tier_gbs;
    bool accepts_tier;
    /* So many pairs of sound hosts were slow that a host may seem slow only for its partners. */
    bool has_slow_paths;
    host_diagnosis *hosts;
    group_diagnosis *groups;
    link_diagnosis *links; /* in order of `one`, then `other` */
    size_t link_count;
    /* If every pair that leaves a group is slow, no one group can be blamed. This is then the best
     * rate of those pairs, and otherwise NaN. */
    double between_groups_gbs;
} rail_diagnosis;

static inline const link_diagnosis *links_end(const rail_diagnosis *found) {
    return found->links + found->link_count;
}

rail_diagnosis diagnosis_of(const rail_evidence *evidence);
void diagnosis_clear(rail_diagnosis *self);
/* Returns NULL if the two hosts have not met. */
const link_diagnosis *diagnosis_link(const rail_diagnosis *self, int one, int other);
/* Tells whether a host is clearly faster than the usual pair, which puts the usual rate in doubt.
 */
bool diagnosis_is_faster(const rail_diagnosis *self, int host);
size_t diagnosis_count_links(const rail_diagnosis *self, link_state state);
/* Returns the rate that the faster hosts reach, given each host's best. Unlike the median, it holds
 * when half of the hosts are slow. NaNs are left out. */
double diagnosis_upper_rate(const double *rates, size_t count, size_t least_hosts);
