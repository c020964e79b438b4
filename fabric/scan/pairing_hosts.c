#include "base/alloc.h"
#include "fabric/scan/round_plan.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* A host that sound partners have found slow gets this many follow-ups. */
enum { USUAL_FOLLOW_UPS = 2 };

typedef struct rated_host {
    int host;
    double gbs;
} rated_host;

/* A host that the suspect has not met is preferred. The search changes its direction with each
 * follow-up, so that a host at the edge of a rack meets one of its own rack. */
int pairing_find_witness(const round_plan *self, int suspect, bool must_be_new) {
    const rail_evidence *evidence = self->evidence;
    const host_diagnosis *hosts = self->found->hosts;
    bool is_confined = hosts[suspect].needs_own_group && !hosts[suspect].wrong_partners;
    int step = hosts[suspect].follow_ups % 2 ? evidence->hosts - 1 : 1, known = NO_PARTNER;
    for (int host = (suspect + step) % evidence->hosts; host != suspect;
         host = (host + step) % evidence->hosts) {
        bool is_neighbour = rail_group_of(evidence, host) == rail_group_of(evidence, suspect);
        if (!is_free(self, host) || hosts[host].state != HOST_PASSED ||
            (is_confined && !is_neighbour))
            continue;
        if (!diagnosis_link(self->found, suspect, host))
            return host;
        known = known == NO_PARTNER && !must_be_new ? host : known;
    }
    return known;
}

static void pair_with_witness(round_plan *self, int suspect, bool must_be_new) {
    int witness =
        is_free(self, suspect) ? pairing_find_witness(self, suspect, must_be_new) : NO_PARTNER;
    if (witness != NO_PARTNER)
        join(self, suspect, witness);
}

static int rate_order(const void *left, const void *right) {
    const rated_host *one = left, *other = right;
    if (one->gbs != other->gbs)
        return one->gbs < other->gbs ? -1 : 1;
    return one->host - other->host;
}

/* Where paths are slow, a suspect gets one more follow-up. It gets another while the rounds make
 * hosts faster, since each host that passes leaves the next round less crowded. */
static int most_follow_ups(const round_plan *self) {
    if (!self->found->has_slow_paths)
        return USUAL_FOLLOW_UPS;
    int last_round = rail_rounds(self->evidence) - 1;
    for (int host = 0; host < self->evidence->hosts; host++)
        if (self->found->hosts[host].faster_round == last_round)
            return USUAL_FOLLOW_UPS + 2;
    return USUAL_FOLLOW_UPS + 1;
}

/* Tells whether a host has enough witnesses, and only a shared uplink may still excuse it. */
static bool is_all_but_blamed(const host_diagnosis *host) {
    return may_be_behind_uplink(host) && host->witnesses >= SCAN_WITNESSES && host->follow_ups;
}

static bool wants_like_host(const host_diagnosis *host, int most) {
    return is_all_but_blamed(host) && host->follow_ups < most;
}

/* Joins the host at one place of a list with the nearest free one that it has not met. */
static void pair_with_nearest(round_plan *self, const rated_host *list, int count, int place) {
    int host = list[place].host;
    for (int below = place - 1, above = place + 1; below >= 0 || above < count;) {
        bool goes_down = above == count || (below >= 0 && list[place].gbs * list[place].gbs <
                                                              list[below].gbs * list[above].gbs);
        int other = list[goes_down ? below-- : above++].host;
        if (is_free(self, other) && !diagnosis_link(self->found, host, other)) {
            join(self, host, other);
            return;
        }
    }
}

/* Hosts behind one slow or crowded uplink are slow alike, and fast with one another. So a suspect
 * meets the host whose lowest rate is nearest its own, among those that were slow with several. */
static void pair_like_hosts(round_plan *self, int most) {
    rated_host *list = xcalloc((size_t)self->evidence->hosts, sizeof *list);
    int count = 0;
    for (int host = 0; host < self->evidence->hosts; host++) {
        const host_diagnosis *each = &self->found->hosts[host];
        if (wants_like_host(each, most) || each->slow_paths >= SCAN_WITNESSES)
            list[count++] = (rated_host){host, each->worst_gbs};
    }
    qsort(list, (size_t)count, sizeof *list, rate_order);
    for (int place = 0; place < count; place++)
        if (is_free(self, list[place].host) &&
            wants_like_host(&self->found->hosts[list[place].host], most))
            pair_with_nearest(self, list, count, place);
    free(list);
}

static bool wants_witness(const host_diagnosis *host, int most) {
    return host->state == HOST_UNDECIDED && (!is_all_but_blamed(host) || host->follow_ups < most);
}

/* Witnesses may be scarce, so undecided hosts come before those whose blame is only confirmed. */
static void pair_suspects(round_plan *self, int most) {
    const rail_diagnosis *found = self->found;
    for (int host = 0; host < self->evidence->hosts; host++)
        if (wants_witness(&found->hosts[host], most))
            pair_with_witness(self, host, false);
    for (int host = 0; host < self->evidence->hosts; host++) {
        const host_diagnosis *each = &found->hosts[host];
        if ((each->state == HOST_SLOW || each->state == HOST_IN_SLOW_GROUP) &&
            each->follow_ups < USUAL_FOLLOW_UPS)
            pair_with_witness(self, host, false);
    }
    for (size_t i = 0; i < found->link_count; i++) {
        const int ends[] = {found->links[i].one, found->links[i].other};
        for (size_t j = 0; found->links[i].state == LINK_WRONG && j < COUNT_OF(ends); j++)
            if (found->hosts[ends[j]].follow_ups < SCAN_WITNESSES)
                pair_with_witness(self, ends[j], true);
    }
}

static bool has_met_faster_host(const round_plan *self, int host, const int *faster, int count) {
    for (int i = 0; i < count; i++)
        if (diagnosis_link(self->found, host, faster[i]))
            return true;
    return false;
}

/* A few hosts may be faster than the usual pair only because the other fast ones have met nothing
 * but slow hosts. One pair with a faster host shows which kind a host is. */
static void pair_with_faster_hosts(round_plan *self) {
    int *faster = xcalloc((size_t)self->evidence->hosts, sizeof *faster), count = 0, next = 0;
    for (int host = 0; host < self->evidence->hosts; host++)
        if (diagnosis_is_faster(self->found, host))
            faster[count++] = host;
    for (int host = 0; host < self->evidence->hosts; host++) {
        while (next < count && !is_free(self, faster[next]))
            next++;
        if (next < count && is_free(self, host) && !diagnosis_is_faster(self->found, host) &&
            !has_met_faster_host(self, host, faster, count))
            join(self, host, faster[next]);
    }
    free(faster);
}

void pairing_follow_hosts(round_plan *self) {
    int most = most_follow_ups(self);
    pair_like_hosts(self, most);
    pair_suspects(self, most);
    pair_with_faster_hosts(self);
}
