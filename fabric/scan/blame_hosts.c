#include "base/alloc.h"
#include "fabric/scan/inquiry.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* What the pairs of sound hosts say about the paths between hosts. Each rate is NaN if none did. */
typedef struct path_evidence {
    double worst_gbs;      /* the lowest rate of a slow one */
    double slow_alone_gbs; /* the lowest rate of one that is slow even alone, or by design */
    bool is_fast_alone;    /* one was slow only beside others */
} path_evidence;

/* Tells whether a host that sound partners found slow has passed after all, once it had less
 * company. That shows how others may have come under suspicion. */
static bool has_acquitted_host(const inquiry *self) {
    for (int host = 0; host < self->evidence->hosts; host++) {
        const host_diagnosis *each = &self->found.hosts[host];
        if (each->loaded_gbs < SCAN_SLOW_SHARE * each->quiet_gbs && each->state == HOST_PASSED)
            return true;
        if (each->faster_round >= self->evidence->rounds_of[ROUND_SURVEY] &&
            each->slow_paths >= SCAN_WITNESSES)
            return true;
    }
    return false;
}

static bool has_suspect_slow_alone(const inquiry *self) {
    for (int host = 0; host < self->evidence->hosts; host++)
        if (self->found.hosts[host].state == HOST_UNDECIDED &&
            !isnan(self->found.hosts[host].quiet_gbs))
            return true;
    return false;
}

/* A stall can make one pair seem crowded, so that counts only until a suspect is slow alone. */
static path_evidence examine_paths(inquiry *self) {
    rail_diagnosis *found = &self->found;
    path_evidence paths = {NAN, NAN, false};
    size_t sound = 0, slow = 0, confirmed = 0, recovered = 0;
    for (const link_diagnosis *each = found->links; each < links_end(found); each++) {
        if (!has_sound_ends(found, each) || each->was_wrong)
            continue;
        sound++;
        bool is_of_tier = found->accepts_tier && each->first_gbs < found->limit_gbs;
        if (each->state == LINK_FAST && !is_of_tier)
            continue;
        recovered += each->state == LINK_RECOVERED;
        slow += each->state != LINK_RECOVERED;
        confirmed += each->state != LINK_RECOVERED && (is_of_tier || each->tries > 1);
        found->hosts[each->one].slow_paths++;
        found->hosts[each->other].slow_paths++;
        paths.worst_gbs = fmin(paths.worst_gbs, each->first_gbs);
        paths.is_fast_alone |= each->state == LINK_CONGESTED;
        if (is_of_tier || (each->state == LINK_SUSPECT && !isnan(each->quiet_gbs)))
            paths.slow_alone_gbs = fmin(paths.slow_alone_gbs, each->best_gbs);
    }
    found->has_slow_paths =
        confirmed >= SCAN_LEAST_RECOVERED ||
        (slow >= SCAN_LEAST_RECOVERED && slow * SCAN_UNCONFIRMED_ONE_IN >= sound) ||
        (paths.is_fast_alone && (slow >= SCAN_WITNESSES || !has_suspect_slow_alone(self))) ||
        has_acquitted_host(self) ||
        (recovered >= SCAN_LEAST_RECOVERED && recovered * SCAN_RECOVERED_ONE_IN >= sound);
    return paths;
}

/* Where paths are slow, a sound host may have met only partners behind them. Such a host is blamed
 * only if it is slower than any path, or slow even alone while paths alone are not. */
static bool paths_may_explain(const inquiry *self, const path_evidence *paths,
                              const host_diagnosis *host) {
    if (!self->found.has_slow_paths || host->is_seen_directly ||
        host->best_gbs < SCAN_SLOW_SHARE * paths->worst_gbs)
        return false;
    if (isnan(paths->slow_alone_gbs))
        return isnan(host->quiet_gbs) || !paths->is_fast_alone;
    return !(host->quiet_gbs < SCAN_SLOW_SHARE * paths->slow_alone_gbs);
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
    accused->is_seen_directly |= is_neighbour && rail_group_count(self->evidence) > 1;
    met_a_passed_host[suspect] = true;
}

static void blame_single_hosts(inquiry *self) {
    path_evidence paths = examine_paths(self);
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
        each->is_seen_directly |= each->partners == self->evidence->hosts - 1;
        /* One more witness stands in for the follow-up of a scan that was cut short. */
        if (each->witnesses >= SCAN_WITNESSES + !each->follow_ups && !each->needs_own_group &&
            !paths_may_explain(self, &paths, each))
            each->state = HOST_SLOW;
    }
    free(met);
}

static void blame_whole_groups(inquiry *self) {
    for (int host = 0; host < self->evidence->hosts; host++) {
        const group_tally *tally = tally_of(self, host);
        host_diagnosis *each = &self->found.hosts[host];
        if (tally->members < 2 || tally->passed || each->state == HOST_CORRUPTING ||
            group_of(self, host)->state == GROUP_CORRUPTING_UPLINK)
            continue;
        bool is_proven = tally->witnessed == tally->members;
        each->state = is_proven ? HOST_IN_SLOW_GROUP : HOST_UNDECIDED;
        group_diagnosis *group = group_of(self, host);
        group->state = is_proven ? GROUP_SLOW : GROUP_SOUND;
        group->best_gbs = fmax(group->best_gbs, each->best_gbs);
    }
}

void blame_hosts(inquiry *self) {
    blame_single_hosts(self);
    blame_whole_groups(self);
}
