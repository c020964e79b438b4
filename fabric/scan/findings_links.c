#include "base/alloc.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/wording.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"
#include "record/hosts.h"

#include <math.h>
#include <stdlib.h>

/* More links than this in one state get one finding together. */
enum { MOST_LINKS_NAMED = 3 };

typedef struct rail_case {
    const survey *survey;
    int number;
    const survey_rail *rail;
    run *into;
} rail_case;

static const char *topology_hint(const rail_case *self) {
    return self->rail->hosts[0]->group ? "" : "; --topology tells which rack or switch they share";
}

static void report_slow_link(const rail_case *self, const link_diagnosis *link) {
    const roster_host *one = self->rail->hosts[link->one], *other = self->rail->hosts[link->other];
    double usual = self->rail->found.usual_gbs;
    finding *added = wording_add(
        self->survey, self->into, VERDICT_FAIL, "link", self->number,
        "the link between %s and %s is slow: at best %s the usual %s in %d tries, though each host "
        "is fast with others; check the switches and the route between them",
        one->name, other->name, wording_shortfall(link->best_gbs, usual).text,
        format_number(usual).text, link->tries);
    wording_blame_link(added, one, other);
    wording_set_shortfall(added, link->best_gbs, usual);
    summary_set_brief(added, "the link between %s and %s is %.0f%% slow", one->name, other->name,
                      wording_percent_under(link->best_gbs, usual));
}

static void report_wrong_link(const rail_case *self, const link_diagnosis *link) {
    const roster_host *one = self->rail->hosts[link->one], *other = self->rail->hosts[link->other];
    finding *added = wording_add(self->survey, self->into, VERDICT_WRONG, "link", self->number,
                                 "data arrived wrong between %s and %s, and the evidence cannot "
                                 "decide whether one of them or the link is at fault",
                                 one->name, other->name);
    wording_blame_link(added, one, other);
    summary_set_brief(added, "data arrived wrong between %s and %s", one->name, other->name);
}

/* Returns the link in that state whose rate was lowest beside other pairs. There must be one. */
static const link_diagnosis *worst_link(const rail_diagnosis *found, link_state state) {
    const link_diagnosis *worst = NULL;
    for (const link_diagnosis *each = found->links; each < links_end(found); each++)
        if (each->state == state && (!worst || each->first_gbs < worst->first_gbs))
            worst = each;
    return worst;
}

/* Adds one finding for all the links in a state. `what` says what is wrong with them. */
static void report_together(const rail_case *self, link_state state, verdict outcome,
                            const char *cause, const char *what, const char *remedy) {
    const rail_diagnosis *found = &self->rail->found;
    size_t count = diagnosis_count_links(found, state);
    if (!count)
        return;
    const link_diagnosis *worst = worst_link(found, state);
    char *rate = isnan(worst->first_gbs)
                     ? xstrdup("")
                     : xformat(" at %s the usual %s",
                               wording_shortfall(worst->first_gbs, found->usual_gbs).text,
                               format_number(found->usual_gbs).text);
    finding *added = wording_add(self->survey, self->into, outcome, cause, self->number,
                                 "%zu of %zu pairs %s, such as %s with %s%s; %s%s", count,
                                 found->link_count, what, self->rail->hosts[worst->one]->name,
                                 self->rail->hosts[worst->other]->name, rate, remedy,
                                 count > 1 ? topology_hint(self) : "");
    summary_set_brief(added, "%zu of %zu pairs %s", count, found->link_count, what);
    free(rate);
}

/* Returns false, and reports nothing, if there are too many. */
static bool report_each(const rail_case *self, link_state state,
                        void (*report)(const rail_case *, const link_diagnosis *)) {
    const rail_diagnosis *found = &self->rail->found;
    if (diagnosis_count_links(found, state) > MOST_LINKS_NAMED)
        return false;
    for (size_t i = 0; i < found->link_count; i++)
        if (found->links[i].state == state)
            report(self, &found->links[i]);
    return true;
}

static bool is_slow_link(const link_diagnosis *link) {
    return link->state == LINK_SLOW || link->state == LINK_SUSPECT;
}

static size_t slow_links_of(const rail_diagnosis *found, int host) {
    size_t count = 0;
    for (const link_diagnosis *each = found->links; each < links_end(found); each++)
        count += is_slow_link(each) && (each->one == host || each->other == host);
    return count;
}

/* Returns false, and reports nothing, unless several links are slow and all have the same host. */
static bool report_shared_host(const rail_case *self) {
    const rail_diagnosis *found = &self->rail->found;
    size_t confirmed = diagnosis_count_links(found, LINK_SLOW);
    size_t count = confirmed + diagnosis_count_links(found, LINK_SUSPECT);
    if (!confirmed || count < SCAN_WITNESSES)
        return false;
    const link_diagnosis *worst = worst_link(found, LINK_SLOW);
    int host = slow_links_of(found, worst->one) == count ? worst->one : worst->other;
    if (slow_links_of(found, host) != count)
        return false;
    const char *name = self->rail->hosts[host]->name;
    finding *added = wording_add(
        self->survey, self->into, VERDICT_FAIL, "links", self->number,
        "%s is slow with %zu of its %d partners, at worst %s the usual %s, and all slow pairs have "
        "this host; it is fast with another, so check its cards, its routes and its switch port",
        name, count, found->hosts[host].partners,
        wording_shortfall(worst->best_gbs, found->usual_gbs).text,
        format_number(found->usual_gbs).text);
    props_set(added->details, KEY_MEMBERS, json_pack("[o]", value_text(name)));
    summary_set_brief(added, "%s is slow with %zu of its %d partners", name, count,
                      found->hosts[host].partners);
    return true;
}

static void report_links(const rail_case *self) {
    const rail_diagnosis *found = &self->rail->found;
    if (!report_each(self, LINK_WRONG, report_wrong_link))
        report_together(self, LINK_WRONG, VERDICT_WRONG, "links", "got wrong data",
                        "the evidence cannot decide which hosts are at fault");
    if (!report_shared_host(self) && !report_each(self, LINK_SLOW, report_slow_link))
        report_together(
            self, LINK_SLOW, VERDICT_FAIL, "links", "are slow",
            "their hosts are fast with others, so check the switches between them, or give a "
            "--min-gbs that they meet if they are slower by design");
    report_together(self, LINK_CONGESTED, VERDICT_WARN, "congestion", "slowed down beside others",
                    "a pair alone is fast, so they share a link that is too narrow for all");
    size_t recovered = diagnosis_count_links(found, LINK_RECOVERED);
    if (recovered >= SCAN_LEAST_RECOVERED && recovered * SCAN_RECOVERED_ONE_IN >= found->link_count)
        report_together(self, LINK_RECOVERED, VERDICT_WARN, "congestion", "were slow only at first",
                        "the pairs share links, or other work was using them");
    if (!diagnosis_count_links(found, LINK_SLOW))
        report_together(self, LINK_SUSPECT, VERDICT_WARN, "undecided", "were slow, unconfirmed",
                        "no round was left to measure them alone, so scan again");
}

static finding *report_slow_group(const rail_case *self, const group_diagnosis *found,
                                  const char *name, const char *hosts) {
    double usual = self->rail->found.usual_gbs;
    bool is_uplink = found->state == GROUP_SLOW_UPLINK;
    if (is_uplink && self->rail->found.accepts_tier)
        usual = self->rail->found.tier_gbs;
    finding *added = wording_add(
        self->survey, self->into, VERDICT_FAIL, is_uplink ? "uplink" : "group", self->number,
        "%s %s is slow: its hosts reach at best %s the usual %s, %s; they are %s",
        is_uplink ? "the uplink of group" : "group", name,
        wording_shortfall(found->best_gbs, usual).text, format_number(usual).text,
        is_uplink ? "with those of other groups; check the cables and ports above its switch"
                  : "with every partner; check its switch before any host",
        hosts);
    wording_set_shortfall(added, found->best_gbs, usual);
    summary_set_brief(added, "%s%s is %.0f%% slow", is_uplink ? "the uplink of " : "group ", name,
                      wording_percent_under(found->best_gbs, usual));
    return added;
}

static finding *report_narrow_uplink(const rail_case *self, const group_diagnosis *found,
                                     const char *name, const char *hosts) {
    finding *added = wording_add(
        self->survey, self->into, VERDICT_FAIL, "uplink", self->number,
        "the uplink of group %s is narrow: all its pairs with other groups together reach at best "
        "%s the usual group's %s; check the cables and ports above its switch; its hosts are %s",
        name, wording_shortfall(found->best_gbs, found->others_gbs).text,
        format_number(found->others_gbs).text, hosts);
    wording_set_shortfall(added, found->best_gbs, found->others_gbs);
    summary_set_brief(added, "the uplink of %s is %.0f%% slow under load", name,
                      wording_percent_under(found->best_gbs, found->others_gbs));
    return added;
}

static finding *report_corrupting_uplink(const rail_case *self, const char *name,
                                         const char *hosts) {
    finding *added = wording_add(
        self->survey, self->into, VERDICT_WRONG, "uplink", self->number,
        "the uplink of group %s corrupts data: it arrived wrong between its hosts and several "
        "other groups, and never inside it; check its switch and the cables above it; its hosts "
        "are %s",
        name, hosts);
    summary_set_brief(added, "the uplink of %s corrupts data", name);
    return added;
}

static void report_group(const rail_case *self, int group, int first, int end) {
    const group_diagnosis *found = &self->rail->found.groups[group];
    const char *name = self->rail->hosts[first]->group;
    json_t *members = json_array();
    for (int host = first; host < end; host++)
        list_add(members, value_text(self->rail->hosts[host]->name));
    char *hosts = hosts_phrase(members, MOST_HOSTS_NAMED);
    finding *added =
        found->state == GROUP_CORRUPTING_UPLINK ? report_corrupting_uplink(self, name, hosts)
        : found->state == GROUP_NARROW_UPLINK   ? report_narrow_uplink(self, found, name, hosts)
                                                : report_slow_group(self, found, name, hosts);
    props_set_text(added->details, KEY_GROUP, name);
    props_set(added->details, KEY_MEMBERS, members);
    free(hosts);
}

static void report_between_groups(const rail_case *self, const json_t *names) {
    const rail_diagnosis *found = &self->rail->found;
    char *groups = hosts_phrase(names, MOST_HOSTS_NAMED);
    finding *added = wording_add(
        self->survey, self->into, VERDICT_FAIL, "between_groups", self->number,
        "every pair between the groups %s is slow, even alone: at best %s the usual %s; the "
        "evidence cannot decide whose uplink is at fault, or whether a switch above them is; "
        "if they are slower by design, give a --min-gbs that they meet",
        groups, wording_shortfall(found->between_groups_gbs, found->usual_gbs).text,
        format_number(found->usual_gbs).text);
    wording_set_shortfall(added, found->between_groups_gbs, found->usual_gbs);
    summary_set_brief(added, "the links between the groups %s are slow", groups);
    free(groups);
}

static void report_groups(const rail_case *self) {
    const rail_evidence *evidence = &self->rail->evidence;
    json_t *names = json_array();
    for (int first = 0, end; self->rail->hosts[0]->group && first < evidence->hosts; first = end) {
        int group = rail_group_of(evidence, first);
        for (end = first; end < evidence->hosts && rail_group_of(evidence, end) == group;)
            end++;
        list_add(names, value_text(self->rail->hosts[first]->group));
        if (self->rail->found.groups[group].state != GROUP_SOUND)
            report_group(self, group, first, end);
    }
    if (!isnan(self->rail->found.between_groups_gbs))
        report_between_groups(self, names);
    json_decref(names);
}

void findings_of_links(const survey *self, int rail, run *into) {
    const rail_case examined = {self, rail, &self->rails[rail], into};
    report_groups(&examined);
    report_links(&examined);
}
