#include "fabric/scan/stall.h"

#include "base/alloc.h"
#include "fabric/collective/operation.h"
#include "fabric/job/job.h"
#include "fabric/scan/wording.h"
#include "judge/node/summary.h"
#include "thread/stop.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Heartbeats come ten times a second, so a shorter silence means nothing. */
#define LEAST_SILENCE_SECONDS 0.6

/* Returns the first of a host's ranks that has been silent for that long, or NOBODY. */
static int silent_rank_of(const roster_host *host, double seconds) {
    for (int rail = 0; rail < host->rank_count; rail++)
        if (rank_status_silence(job_rank_status(), host->ranks[rail]) > seconds)
            return host->ranks[rail];
    return NOBODY;
}

static void report_silent_host(const survey *self, const roster_host *host, int rank, run *into) {
    finding *added = wording_add(self, into, VERDICT_INCOMPLETE, "silent", NO_RAIL,
                                 "%s has sent no heartbeat for %s: it hung, died or lost its link",
                                 rank_status_name(job_rank_status(), rank).text,
                                 format_seconds(rank_status_silence(job_rank_status(), rank)).text);
    wording_blame(self, added, host, NO_RAIL);
    props_set_int(added->details, KEY_RANK, rank);
    summary_set_brief(added, "%s is silent", host->name);
}

static void report_cut_off(const survey *self, const roster_host *own, run *into) {
    finding *added = wording_add(self, into, VERDICT_INCOMPLETE, "silent", NO_RAIL,
                                 "%s hears no heartbeat from any of the %d other hosts, so its own "
                                 "link is most likely down",
                                 own->name, self->roster.host_count - 1);
    wording_blame(self, added, own, NO_RAIL);
    summary_set_brief(added, "%s is cut off from all other hosts", own->name);
}

/* Ranks that fell silent at about the same time as the culprit are named with it. */
static bool report_silence(const survey *self, int culprit, run *into) {
    const roster *all = &self->roster;
    const roster_host *own = roster_host_of(all, 0);
    double seconds =
        fmax(rank_status_silence(job_rank_status(), culprit) / 2, LEAST_SILENCE_SECONDS);
    if (rank_status_silence(job_rank_status(), culprit) <= seconds)
        return false;
    int others = 0;
    for (const roster_host *each = all->hosts; each < all->hosts + all->host_count; each++)
        others += each != own && silent_rank_of(each, seconds) != NOBODY;
    if (others > 1 && others == all->host_count - 1) {
        report_cut_off(self, own, into);
        return true;
    }
    for (const roster_host *each = all->hosts; each < all->hosts + all->host_count; each++)
        if (silent_rank_of(each, seconds) != NOBODY)
            report_silent_host(self, each, silent_rank_of(each, seconds), into);
    return true;
}

static bool is_exchanging(int rank) {
    return strcmp(rank_status_read(job_rank_status(), rank).step,
                  operation_facts_of(OP_SEND_RECEIVE)->step) == 0;
}

/* Only the ports at a host's highest rate are counted, so a host with faster cards may have fewer.
 */
static bool lacks_ports(const survey *self, const roster_host *host) {
    int with_more = 0;
    for (int other = 0; other < self->roster.host_count; other++)
        with_more += self->roster.hosts[other].card.count > host->card.count &&
                     !(self->roster.hosts[other].card.gbs < host->card.gbs);
    return 2 * with_more > self->roster.host_count;
}

/* Returns how many hosts a rank has exchanged data with so far. */
static int partners_of(const survey *self, int rank) {
    for (int rail = 0; rail < self->rail_count; rail++)
        for (int host = 0; host < self->rails[rail].evidence.hosts; host++)
            if (self->rails[rail].hosts[host]->ranks[rail] == rank)
                return self->rails[rail].found.hosts[host].partners;
    return 0;
}

static void report_dead_port(const survey *self, const roster_host *host, const char *event,
                             run *into) {
    finding *added = wording_add(self, into, VERDICT_INCOMPLETE, "port", NO_RAIL,
                                 "%s; %s has fewer ports at full rate (%d) than most hosts, so "
                                 "check its cards and cables",
                                 event, host->name, host->card.count);
    wording_blame(self, added, host, NO_RAIL);
    summary_set_brief(added, "%s has a port down", host->name);
}

/* Either end may report the error of a dead port, so the exchange itself blames neither. `what`
 * says what became of it. */
static void report_broken_pair(const survey *self, int rank, int partner, const char *what,
                               run *into) {
    const roster_host *one = roster_host_of(&self->roster, rank);
    const roster_host *other = roster_host_of(&self->roster, partner);
    char *event =
        xformat("the exchange between %s and %s %s", rank_status_name(job_rank_status(), rank).text,
                rank_status_name(job_rank_status(), partner).text, what);
    if (lacks_ports(self, one) != lacks_ports(self, other)) {
        report_dead_port(self, lacks_ports(self, one) ? one : other, event, into);
    } else {
        bool has_worked = partners_of(self, rank) > 0,
             partner_has_worked = partners_of(self, partner) > 0;
        char *remedy = has_worked == partner_has_worked
                           ? xstrdup("one of them")
                           : xformat("%s, which alone has finished no exchange on this rail",
                                     has_worked ? other->name : one->name);
        finding *added = wording_add(self, into, VERDICT_INCOMPLETE, "link", NO_RAIL,
                                     "%s; the evidence cannot decide whether one of them or the "
                                     "link is at fault, so scan again without %s",
                                     event, remedy);
        wording_blame_link(added, one, other);
        summary_set_brief(added, "the exchange between %s and %s did not finish", one->name,
                          other->name);
        free(remedy);
    }
    free(event);
}

static bool report_stuck_pairs(const survey *self, const int *partners, run *into) {
    size_t earlier = into->finding_count;
    for (int rank = 0; rank < job_size(); rank++)
        if (partners[rank] > rank && (is_exchanging(rank) || is_exchanging(partners[rank])))
            report_broken_pair(self, rank, partners[rank], "hung, though both are alive", into);
    return into->finding_count > earlier;
}

/* Outside a pair, the rank's peer is unknown. Only among one host's own ranks is the host to blame.
 */
static bool report_network_error(const survey *self, const int *partners,
                                 const rank_status_alarm *alarm, run *into) {
    bool is_inside_host = survey_has_host_sums(self) && !self->host_sums.is_finished &&
                          (!self->rail_count || self->rails[self->rail_count - 1].is_finished);
    if (is_inside_host || !rank_status_read(job_rank_status(), alarm->culprit).has_network_error)
        return false;
    if (partners && partners[alarm->culprit] != NOBODY) {
        char *what = xformat("failed at %s", alarm->reason);
        report_broken_pair(self, alarm->culprit, partners[alarm->culprit], what, into);
        free(what);
    } else {
        summary_set_brief(
            wording_add(
                self, into, VERDICT_INCOMPLETE, "undecided", NO_RAIL,
                "%s; any host may have caused this network error, so scan each half of the hosts",
                alarm->reason),
            "a network error ended the scan");
    }
    return true;
}

bool stall_report(const survey *self, const int *partners, run *into) {
    const rank_status_alarm *alarm = rank_status_raised(job_rank_status());
    /* A launcher that ends the job silences sound ranks too. */
    if (!alarm || stop_signal())
        return false;
    if (alarm->culprit != NOBODY)
        return report_silence(self, alarm->culprit, into) ||
               report_network_error(self, partners, alarm, into);
    /* The deadline also finds pairs at work, and they have done nothing wrong. */
    return partners && stop_seconds_left() > 0 && report_stuck_pairs(self, partners, into);
}
