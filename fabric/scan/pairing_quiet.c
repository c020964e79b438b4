#include "base/alloc.h"
#include "fabric/scan/round_plan.h"

#include <math.h>
#include <stdlib.h>

/* What a quiet round can learn from a link, in falling order of worth. */
typedef enum link_worth {
    DECIDES_A_GROUP, /* only one of its groups has no fast way out so far */
    MAY_CLEAR_TWO_GROUPS,
    DECIDES_ITSELF,
} link_worth;

typedef struct candidate {
    const link_diagnosis *link;
    link_worth worth;
    int quiet_exits; /* that its two groups have had */
} candidate;

static bool awaits_quiet_round(const link_diagnosis *link) {
    return isnan(link->quiet_gbs) && !link->was_wrong &&
           (link->state == LINK_SUSPECT || link->state == LINK_OF_GROUP ||
            link->state == LINK_SLOW || link->state == LINK_CONGESTED);
}

static bool is_in_doubt(const group_diagnosis *group) {
    return !group->has_fast_exit && group->state != GROUP_SLOW_UPLINK;
}

static candidate candidate_of(const round_plan *self, const link_diagnosis *link) {
    const group_diagnosis *one = &self->found->groups[rail_group_of(self->evidence, link->one)];
    const group_diagnosis *other = &self->found->groups[rail_group_of(self->evidence, link->other)];
    if (one != other && is_in_doubt(one) && is_in_doubt(other))
        return (candidate){link, MAY_CLEAR_TWO_GROUPS, one->quiet_exits + other->quiet_exits};
    bool decides =
        (is_in_doubt(one) && other->has_fast_exit) || (is_in_doubt(other) && one->has_fast_exit);
    return (candidate){link, decides ? DECIDES_A_GROUP : DECIDES_ITSELF, 0};
}

static int candidate_order(const void *left, const void *right) {
    const candidate *one = left, *other = right;
    if (one->worth != other->worth)
        return (int)one->worth - (int)other->worth;
    if (one->quiet_exits != other->quiet_exits)
        return one->quiet_exits - other->quiet_exits;
    if (one->link->best_gbs != other->link->best_gbs)
        return one->link->best_gbs < other->link->best_gbs ? -1 : 1;
    return (one->link > other->link) - (one->link < other->link);
}

static void join_if_quiet(round_plan *self, bool *is_used, int one, int other) {
    bool *first = &is_used[rail_group_of(self->evidence, one)];
    bool *second = &is_used[rail_group_of(self->evidence, other)];
    if (*first || *second)
        return;
    *first = *second = true;
    join(self, one, other);
}

/* Takes the links that are worth at least `least`, and the slowest first among equals. */
static void pair_links(round_plan *self, bool *is_used, link_worth least) {
    candidate *list = xcalloc(self->found->link_count + 1, sizeof *list);
    size_t count = 0;
    for (size_t i = 0; i < self->found->link_count; i++)
        if (awaits_quiet_round(&self->found->links[i]))
            list[count++] = candidate_of(self, &self->found->links[i]);
    qsort(list, count, sizeof *list, candidate_order);
    for (size_t i = 0; i < count && list[i].worth <= least; i++)
        join_if_quiet(self, is_used, list[i].link->one, list[i].link->other);
    free(list);
}

/* The slowest suspect comes first. After it comes the mildest, which a crowded uplink explains most
 * easily, unless paths are known to be slow and each suspect must speak for itself. */
static void pair_suspect(round_plan *self, bool *is_used) {
    const host_diagnosis *hosts = self->found->hosts;
    bool wants_mildest = self->evidence->rounds_of[ROUND_QUIET] && !self->found->has_slow_paths;
    int chosen = NO_PARTNER;
    for (int host = 0; host < self->evidence->hosts; host++)
        if (may_be_behind_uplink(&hosts[host]) && isnan(hosts[host].quiet_gbs) &&
            (chosen == NO_PARTNER ||
             (hosts[host].best_gbs > hosts[chosen].best_gbs) == wants_mildest))
            chosen = host;
    int witness = chosen == NO_PARTNER ? NO_PARTNER : pairing_find_witness(self, chosen, false);
    if (witness != NO_PARTNER)
        join_if_quiet(self, is_used, chosen, witness);
}

static bool has_quiet_link(const rail_diagnosis *found) {
    for (const link_diagnosis *each = found->links; each < links_end(found); each++)
        if (each->state != LINK_OF_HOST && !isnan(each->quiet_gbs) && !isnan(each->loaded_gbs))
            return true;
    return false;
}

/* Where paths are slow, a suspect's rate alone means nothing until one path has been seen alone. */
void pairing_choose_quiet(round_plan *self) {
    bool *is_used = xcalloc((size_t)rail_group_count(self->evidence), sizeof *is_used);
    bool links_come_first = self->found->has_slow_paths && !has_quiet_link(self->found);
    pair_links(self, is_used, links_come_first ? DECIDES_ITSELF : MAY_CLEAR_TWO_GROUPS);
    pair_suspect(self, is_used);
    pair_links(self, is_used, DECIDES_ITSELF);
    free(is_used);
}
