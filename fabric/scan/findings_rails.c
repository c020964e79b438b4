#include "base/alloc.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/references.h"
#include "fabric/scan/wording.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"
#include "record/hosts.h"

#include <math.h>
#include <stdlib.h>

/* A reference that a rail's usual rate has missed. */
typedef struct missed {
    verdict verdict;
    double gbs, share; /* a rate under that share of it fails */
    const char *against, *title, *remedy;
} missed;

/* MPI often runs over TCP on a card that has RDMA. NCCL does so only if its RDMA is broken. */
static bool should_use_rdma(const survey *self, const network_card *card) {
    if (!card->has_rdma || self->is_on_gpus)
        return card->has_rdma;
    const json_t *names =
        self->transport ? json_object_get(self->transport->details, KEY_TRANSPORT) : NULL;
    return json_array_size(names) > 0 && !(self->sockets && list_has(names, self->sockets));
}

static missed miss_of_card(const survey *self, double usual) {
    const network_card *card = references_card_to_reach(self);
    if (!card || usual >= LINE_RATE_WARN_SHARE * card->gbs)
        return (missed){.verdict = VERDICT_PASS};
    bool may_fail = should_use_rdma(self, card) || card->gbs <= FASTEST_SOCKET_GBS;
    return (missed){may_fail && usual < LINE_RATE_FAIL_SHARE * card->gbs ? VERDICT_FAIL
                                                                         : VERDICT_WARN,
                    card->gbs,
                    LINE_RATE_FAIL_SHARE,
                    "line_rate",
                    "the cards' line rate of",
                    card->has_rdma ? "check that the library uses RDMA, and then the cards' PCIe "
                                     "links and the switches"
                                   : "check the MTU and the switches; without RDMA, one core may "
                                     "also be the limit"};
}

/* A rail that is much slower than the others has a switch of its own that is slow, unless the rails
 * differ by design. */
static missed miss_of_other_rails(const survey *self, double usual) {
    double *rates = xcalloc((size_t)self->rail_count, sizeof *rates);
    for (int rail = 0; rail < self->rail_count; rail++)
        rates[rail] = self->rails[rail].is_finished ? self->rails[rail].found.usual_gbs : NAN;
    double upper = diagnosis_upper_rate(rates, (size_t)self->rail_count, 1);
    int slow = 0;
    for (int rail = 0; rail < self->rail_count; rail++)
        slow += rates[rail] < SCAN_SLOW_SHARE * upper;
    free(rates);
    if (!(usual < (self->is_on_gpus ? SCAN_SLOW_SHARE : SCAN_CPU_WARN_SHARE) * upper))
        return (missed){.verdict = VERDICT_PASS};
    bool is_odd = self->is_on_gpus && slow * SCAN_ODD_RAIL_ONE_IN <= self->rail_count;
    return (missed){is_odd ? VERDICT_FAIL : VERDICT_WARN,
                    upper,
                    SCAN_SLOW_SHARE,
                    "rails",
                    "the faster rails'",
                    "check that rail's switch, unless its ranks are further from a card by design"};
}

static missed worst_miss(const survey *self, const survey_rail *rail) {
    double usual = rail->found.usual_gbs;
    const char *remedy = "check the switches, and the settings that all hosts share";
    if (usual < self->least_gbs)
        return (missed){VERDICT_FAIL, self->least_gbs, 1, "limit", "--min-gbs", remedy};
    if (usual < SCAN_SLOW_SHARE * rail->baseline_gbs)
        return (missed){VERDICT_FAIL, rail->baseline_gbs, SCAN_SLOW_SHARE,
                        "baseline",   "the baseline's",   remedy};
    missed of_card = miss_of_card(self, usual);
    missed of_rails = miss_of_other_rails(self, usual);
    return of_rails.verdict >= of_card.verdict ? of_rails : of_card;
}

static void report_miss(const survey *self, int number, missed miss, run *into) {
    const survey_rail *rail = &self->rails[number];
    double usual = rail->found.usual_gbs, percent = wording_percent_under(usual, miss.gbs);
    short_text shortfall = wording_shortfall(usual, miss.gbs);
    finding *added;
    if (rail->evidence.hosts == 2) {
        const roster_host *one = rail->hosts[0], *other = rail->hosts[1];
        added = wording_add(self, into, miss.verdict, "undecided", number,
                            "%s and %s reach %s %s %s; with two hosts, the evidence cannot decide "
                            "whether one of them or the link is at fault, so add a third",
                            one->name, other->name, shortfall.text, miss.title,
                            format_number(miss.gbs).text);
        wording_blame_link(added, one, other);
        summary_set_brief(added, "%s with %s is %.0f%% slow; a third host would tell why",
                          one->name, other->name, percent);
    } else {
        added = wording_add(self, into, miss.verdict, "fabric", number,
                            "the fabric is slow everywhere: the usual pair reaches %s %s %s; %s",
                            shortfall.text, miss.title, format_number(miss.gbs).text, miss.remedy);
        if (self->rail_count > 1)
            summary_set_brief(added, "rail %d is %.0f%% slow everywhere", number, percent);
        else
            summary_set_brief(added, "the fabric is %.0f%% slow everywhere", percent);
    }
    props_set_text(added->details, KEY_AGAINST, miss.against);
    wording_set_shortfall(added, usual, miss.gbs);
    wording_set_limit(added, SCOPE_PAIRS, miss.share * miss.gbs);
}

static void report_lone_pair(const survey *self, int number, run *into) {
    const survey_rail *rail = &self->rails[number];
    json_t *references = references_of_rail(self, number);
    if (rail->evidence.hosts == 2 && !json_array_size(references)) {
        finding *added = wording_add(
            self, into, VERDICT_WARN, "undecided", number,
            "%s and %s reach %s GB/s; with two hosts and no reference, the evidence cannot decide "
            "whether that is slow, so add a third host, --min-gbs or --baseline",
            rail->hosts[0]->name, rail->hosts[1]->name, format_number(rail->found.usual_gbs).text);
        summary_set_brief(added, "two hosts and no reference cannot decide what is slow");
    }
    json_decref(references);
}

/* Hosts whose data arrived wrong are left out, since those findings already name them. */
static void report_undecided(const survey *self, int number, run *into) {
    const survey_rail *rail = &self->rails[number];
    json_t *names = json_array();
    for (int host = 0; host < rail->evidence.hosts; host++) {
        const host_diagnosis *each = &rail->found.hosts[host];
        if (each->state == HOST_UNDECIDED && (!isnan(each->best_gbs) || !each->wrong_partners))
            list_add(names, value_text(rail->hosts[host]->name));
    }
    if (json_array_size(names)) {
        char *hosts = hosts_phrase(names, MOST_HOSTS_NAMED);
        finding *added =
            wording_add(self, into, VERDICT_INCOMPLETE, "undecided", number,
                        "the evidence cannot decide about %s: no pair was fast, but %s", hosts,
                        rail->found.has_slow_paths && !rail->hosts[0]->group
                            ? "many pairs of sound hosts were slow too, so a shared link may be "
                              "the reason; scan again with --topology"
                            : "too few sound partners were left to tell whose fault it is");
        props_set(added->details, KEY_MEMBERS, json_incref(names));
        summary_set_brief(added, "the evidence cannot decide about %s", hosts);
        free(hosts);
    }
    json_decref(names);
}

/* Too few hosts are fast to set the usual rate, but they show what the others might reach. That
 * only warns if the user's demand or a baseline vouches for the usual rate. */
static void report_faster_hosts(const survey *self, int number, run *into) {
    const survey_rail *rail = &self->rails[number];
    json_t *names = json_array();
    double best = 0;
    for (int host = 0; host < rail->evidence.hosts; host++)
        if (diagnosis_is_faster(&rail->found, host)) {
            list_add(names, value_text(rail->hosts[host]->name));
            best = fmax(best, rail->found.hosts[host].best_gbs);
        }
    if (best > 0) {
        char *hosts = hosts_phrase(names, MOST_HOSTS_NAMED);
        bool has_reference = self->least_gbs > 0 || !isnan(rail->baseline_gbs);
        finding *added = wording_add(
            self, into, has_reference ? VERDICT_WARN : VERDICT_INCOMPLETE, "undecided", number,
            "the usual pair reaches %s the %s of %s; the evidence cannot decide whether most hosts "
            "are slow or these few have a faster path; --min-gbs says which rate is right",
            wording_shortfall(rail->found.usual_gbs, best).text, format_number(best).text, hosts);
        summary_set_brief(added, "most hosts are %.0f%% slower than %s",
                          wording_percent_under(rail->found.usual_gbs, best), hosts);
        free(hosts);
    }
    json_decref(names);
}

static void report_unpaired_ranks(const survey *self, run *into) {
    const roster *all = &self->roster;
    for (const roster_host *each = all->hosts; each < all->hosts + all->host_count; each++) {
        if (each->rank_count <= self->rail_count)
            continue;
        finding *added = wording_add(
            self, into, VERDICT_WARN, "unpaired", NO_RAIL,
            "%d of the %d ranks on %s have no partner on another host, so their links were not "
            "measured; start as many ranks on each of two hosts or more",
            each->rank_count - self->rail_count, each->rank_count, each->name);
        xreplace(&added->kind, "config");
        summary_set_brief(added, "%d ranks on %s have no partner on another host",
                          each->rank_count - self->rail_count, each->name);
    }
}

/* A host that has lost a GPU gets fewer ranks, and all its other rails may be sound. */
static void report_missing_ranks(const survey *self, run *into) {
    const roster *all = &self->roster;
    int usual = 0;
    while (usual < self->rail_count && 2 * self->rails[usual].evidence.hosts >= all->host_count)
        usual++;
    for (const roster_host *each = all->hosts; each < all->hosts + all->host_count; each++) {
        if (each->rank_count >= usual)
            continue;
        finding *added = wording_add(
            self, into, VERDICT_WARN, "fewer_ranks", NO_RAIL,
            "%s has only %d of the %d ranks that most hosts have, so its other links were not "
            "measured; check that it has not lost a %s",
            each->name, each->rank_count, usual,
            self->is_on_gpus ? "GPU" : "slot in the launcher's list");
        xreplace(&added->kind, "config");
        wording_blame(self, added, each, NO_RAIL);
        summary_set_brief(added, "%s has only %d of the usual %d ranks", each->name,
                          each->rank_count, usual);
    }
}

void findings_of_rails(const survey *self, run *into) {
    for (int number = 0; number < self->rail_count; number++) {
        const survey_rail *rail = &self->rails[number];
        if (!rail->is_finished || isnan(rail->found.usual_gbs))
            continue;
        missed miss = worst_miss(self, rail);
        if (miss.verdict != VERDICT_PASS)
            report_miss(self, number, miss, into);
        else
            report_lone_pair(self, number, into);
        report_undecided(self, number, into);
        report_faster_hosts(self, number, into);
    }
    report_unpaired_ranks(self, into);
    report_missing_ranks(self, into);
}
