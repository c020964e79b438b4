#include "base/alloc.h"
#include "fabric/scan/inquiry.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* What is counted of a group's pairs with other groups, leaving out those of corrupting hosts. */
typedef struct wrong_exits {
    int exits, wrong;
    bool is_wrong_inside;
    /* These are of its wrong pairs with groups that are wrong less often than it is. */
    int first_host, first_group;
    bool has_two_hosts, has_two_groups;
} wrong_exits;

static bool is_often_wrong_and_once_right(const host_diagnosis *host) {
    return host->wrong_partners >= SCAN_WITNESSES && !isnan(host->best_gbs);
}

/* Returns a new array that tells for each host whether a path that it shares with another host may
 * explain its wrong data. That is so if it was never wrong in its own group, and another host of
 * the group was wrong too. Without groups, it is so if both were wrong with only some partners. */
static bool *find_shared_paths(const inquiry *self) {
    const rail_evidence *evidence = self->evidence;
    const host_diagnosis *hosts = self->found.hosts;
    bool has_groups = rail_group_count(evidence) > 1;
    bool *is_shared = xcalloc((size_t)evidence->hosts, sizeof *is_shared);
    int *alike = xcalloc((size_t)rail_group_count(evidence), sizeof *alike);
    for (int host = 0; host < evidence->hosts; host++) {
        is_shared[host] = has_groups ? hosts[host].wrong_partners > 0
                                     : is_often_wrong_and_once_right(&hosts[host]);
        alike[rail_group_of(evidence, host)] += is_shared[host];
    }
    for (int host = 0; host < evidence->hosts; host++)
        is_shared[host] &= alike[rail_group_of(evidence, host)] > 1;
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (has_groups && each->was_wrong && !leaves_group(self, each))
            is_shared[each->one] = is_shared[each->other] = false;
    free(alike);
    return is_shared;
}

/* A host that always corrupts is wrong with hosts that are correct with others. */
static void blame_constant_corruption(inquiry *self, const bool *is_shared) {
    host_diagnosis *hosts = self->found.hosts;
    int *witnesses = xcalloc((size_t)self->evidence->hosts, sizeof *witnesses);
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        if (!each->was_wrong)
            continue;
        witnesses[each->one] += !isnan(hosts[each->other].best_gbs);
        witnesses[each->other] += !isnan(hosts[each->one].best_gbs);
    }
    for (int host = 0; host < self->evidence->hosts; host++)
        if (isnan(hosts[host].best_gbs) && witnesses[host] >= SCAN_WITNESSES && !is_shared[host])
            hosts[host].state = HOST_CORRUPTING;
    free(witnesses);
}

/* A host that corrupts now and then is the common end of wrong pairs whose other hosts were wrong
 * with nobody else. */
static void blame_occasional_corruption(inquiry *self, const bool *is_shared) {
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
        if (witnesses[host] >= SCAN_WITNESSES && !is_shared[host])
            self->found.hosts[host].state = HOST_CORRUPTING;
    free(unexplained);
}

static void count_exits(const inquiry *self, wrong_exits *groups) {
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        const int ends[] = {each->one, each->other};
        for (size_t i = 0; !has_corrupting_end(&self->found, each) && i < COUNT_OF(ends); i++) {
            wrong_exits *own = &groups[rail_group_of(self->evidence, ends[i])];
            own->exits += leaves_group(self, each);
            own->wrong += leaves_group(self, each) && each->was_wrong;
            own->is_wrong_inside |= !leaves_group(self, each) && each->was_wrong;
        }
    }
}

static void hear_other_group(const inquiry *self, wrong_exits *groups, int host, int partner) {
    int other = rail_group_of(self->evidence, partner);
    wrong_exits *own = &groups[rail_group_of(self->evidence, host)];
    if ((double)own->wrong * groups[other].exits <= (double)groups[other].wrong * own->exits)
        return;
    if (own->first_host == NO_PARTNER) {
        own->first_host = host;
        own->first_group = other;
    }
    own->has_two_hosts |= own->first_host != host;
    own->has_two_groups |= own->first_group != other;
}

static void blame_corrupting_uplinks(inquiry *self) {
    int count = rail_group_count(self->evidence);
    wrong_exits *groups = xcalloc((size_t)count, sizeof *groups);
    for (int group = 0; group < count; group++)
        groups[group].first_host = NO_PARTNER;
    count_exits(self, groups);
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++)
        if (each->was_wrong && !has_corrupting_end(&self->found, each)) {
            hear_other_group(self, groups, each->one, each->other);
            hear_other_group(self, groups, each->other, each->one);
        }
    for (int group = 0; group < count; group++)
        if (groups[group].has_two_hosts && groups[group].has_two_groups &&
            !groups[group].is_wrong_inside)
            self->found.groups[group].state = GROUP_CORRUPTING_UPLINK;
    free(groups);
}

void blame_corruption(inquiry *self) {
    for (link_diagnosis *each = self->found.links; each < links_end(&self->found); each++) {
        self->found.hosts[each->one].wrong_partners += each->was_wrong;
        self->found.hosts[each->other].wrong_partners += each->was_wrong;
    }
    bool *is_shared = find_shared_paths(self);
    blame_constant_corruption(self, is_shared);
    blame_occasional_corruption(self, is_shared);
    free(is_shared);
    blame_corrupting_uplinks(self);
}
