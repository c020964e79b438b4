#include "base/alloc.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/references.h"
#include "fabric/scan/wording.h"
#include "judge/node/summary.h"

#include <stdlib.h>

/* What the rails say of one host. */
typedef struct host_case {
    const roster_host *host;
    const host_diagnosis **by_rail;
    int rails;
    const network_card *usual_card; /* or NULL */
} host_case;

/* Returns a hint at what to look at. The caller frees it. */
static char *remedy_for(const host_case *accused, int rail) {
    const network_card *own = &accused->host->card, *usual = accused->usual_card;
    if (usual && own->gbs < usual->gbs)
        return xformat("its card %s runs at %g Gb/s, where most run at %g", own->name, 8 * own->gbs,
                       8 * usual->gbs);
    if (rail != NO_RAIL)
        return xstrdup("check the network card, the cable and the switch port of that rail");
    return xstrdup(accused->rails > 1 ? "check its network cards, its driver and its PCIe settings"
                                      : "check its network card, its cable and its switch port");
}

/* Returns "n3", or "cuda:1 on n3". The caller frees it. */
static char *subject_of(const survey *self, const roster_host *host, int rail) {
    if (rail == NO_RAIL)
        return xstrdup(host->name);
    if (self->is_on_gpus)
        return xformat("%s on %s", roster_device_id(&self->roster, host->ranks[rail]), host->name);
    return xformat("cpu rank %d on %s", host->ranks[rail], host->name);
}

/* If the whole host is slow, the figures are those of its first rail. */
static void report_slow(const survey *self, const host_case *accused, int rail, run *into) {
    int shown = rail == NO_RAIL ? 0 : rail;
    const host_diagnosis *found = accused->by_rail[shown];
    const rail_diagnosis *all = &self->rails[shown].found;
    bool misses_demand = all->limit_gbs == self->least_gbs;
    double reference = misses_demand ? self->least_gbs : all->usual_gbs;
    char *subject = subject_of(self, accused->host, rail), *remedy = remedy_for(accused, rail);
    finding *added = wording_add(
        self, into, VERDICT_FAIL, rail == NO_RAIL ? "host" : "rail", rail,
        "%s communicates slowly%s with all %d sound hosts that it met: at best %s %s %s; "
        "%s",
        subject, rail == NO_RAIL && accused->rails > 1 ? " on every rail," : "", found->witnesses,
        wording_shortfall(found->best_gbs, reference).text,
        misses_demand ? "--min-gbs" : "the usual", format_number(reference).text, remedy);
    wording_blame(self, added, accused->host, rail);
    wording_set_shortfall(added, found->best_gbs, reference);
    summary_set_brief(added, "the network link of %s is %.0f%% slow", subject,
                      wording_percent_under(found->best_gbs, reference));
    free(remedy);
    free(subject);
}

static void report_corrupting(const survey *self, const host_case *accused, int rail, run *into) {
    char *subject = subject_of(self, accused->host, rail);
    finding *added = wording_add(
        self, into, VERDICT_WRONG, rail == NO_RAIL ? "host" : "rail", rail,
        "%s corrupts data: it arrived wrong with %d hosts, and they are correct with others; take "
        "it out of service, and test its memory and its card",
        subject, accused->by_rail[rail == NO_RAIL ? 0 : rail]->wrong_partners);
    wording_blame(self, added, accused->host, rail);
    summary_set_brief(added, "%s corrupts data", subject);
    free(subject);
}

/* A fault on all of a host's rails is the host's. */
static void report_state(const survey *self, const host_case *accused, host_state state,
                         void (*report)(const survey *, const host_case *, int, run *), run *into) {
    int count = 0;
    for (int rail = 0; rail < accused->rails; rail++)
        count += accused->by_rail[rail]->state == state;
    if (count && count == accused->rails)
        report(self, accused, NO_RAIL, into);
    for (int rail = 0; count < accused->rails && rail < accused->rails; rail++)
        if (accused->by_rail[rail]->state == state)
            report(self, accused, rail, into);
}

void findings_of_hosts(const survey *self, run *into) {
    size_t rails = (size_t)self->rail_count;
    size_t *next =
        xcalloc(rails + 1, sizeof *next); /* each rail's number for the next host on it */
    host_case accused = {.by_rail = xcalloc(rails + 1, sizeof *accused.by_rail),
                         .usual_card = references_usual_card(self)};
    for (int host = 0; host < self->roster.host_count; host++) {
        accused.host = &self->roster.hosts[host];
        accused.rails = accused.host->rank_count < self->rail_count ? accused.host->rank_count
                                                                    : self->rail_count;
        for (int rail = 0; rail < accused.rails; rail++)
            accused.by_rail[rail] = &self->rails[rail].found.hosts[next[rail]++];
        report_state(self, &accused, HOST_CORRUPTING, report_corrupting, into);
        report_state(self, &accused, HOST_SLOW, report_slow, into);
    }
    free((void *)accused.by_rail);
    free(next);
}
