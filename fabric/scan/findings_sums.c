#include "base/alloc.h"
#include "base/stats.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/references.h"
#include "fabric/scan/wording.h"
#include "judge/node/summary.h"
#include "judge/thresholds.h"
#include "record/hosts.h"

#include <math.h>
#include <stdlib.h>

static double slow_share(const survey *self) {
    return self->is_on_gpus ? SCAN_SLOW_SHARE : SCAN_CPU_WARN_SHARE;
}

static verdict slow_verdict(const survey *self) {
    return self->is_on_gpus ? VERDICT_FAIL : VERDICT_WARN;
}

static double median_of(const survey_sum *sum) {
    double *rates = xcalloc((size_t)sum->count, sizeof *rates);
    size_t count = stats_copy_known(sum->best_gbs, (size_t)sum->count, rates);
    double median = stats_median(rates, count);
    free(rates);
    return median;
}

static bool hosts_miss_baseline(const survey *self) {
    return median_of(&self->host_sums) < slow_share(self) * self->host_sums.baseline_gbs;
}

bool findings_doubt_host_sums(const survey *self) {
    double *references = survey_host_references(self, true);
    bool is_doubtful = hosts_miss_baseline(self);
    for (int host = 0; host < self->roster.host_count; host++)
        is_doubtful |= self->host_sums.best_gbs[host] < slow_share(self) * references[host];
    free(references);
    return is_doubtful;
}

static size_t part_bytes(const survey *self) {
    return self->job_bytes / json_array_size(self->roster.ranks);
}

/* Rails add up only if each has a card of its own, and the message is long. */
static int rails_at_once(const survey *self) {
    const network_card *card = references_usual_card(self);
    if (!self->is_on_gpus || !card || part_bytes(self) < WHOLE_JOB_LONG_PART_BYTES)
        return 1;
    int rails = self->rail_count;
    for (const roster_host *each = self->roster.hosts;
         each < self->roster.hosts + self->roster.host_count; each++) {
        rails = each->rank_count < rails ? each->rank_count : rails;
        rails = each->card.count < rails ? each->card.count : rails;
    }
    return rails > 1 ? rails : 1;
}

/* Returns the least rate of any part that the whole job's all-reduce goes through, or NaN if the
 * message is so short that latency sets its pace. */
static double slowest_part(const survey *self) {
    if (part_bytes(self) < WHOLE_JOB_LEAST_PART_BYTES)
        return NAN;
    double least = NAN;
    for (const survey_rail *rail = self->rails; rail < self->rails + self->rail_count; rail++)
        for (size_t i = 0; i < rail->found.link_count; i++)
            least = fmin(least, rail->found.links[i].loaded_gbs);
    least *= rails_at_once(self);
    for (int host = 0; host < self->roster.host_count; host++)
        least = fmin(least, self->host_sums.best_gbs[host]);
    return least;
}

static bool job_misses_baseline(const survey *self) {
    return self->job_sum.best_gbs[0] < SCAN_SLOW_SHARE * self->job_sum.baseline_gbs;
}

bool findings_doubt_job_sum(const survey *self) {
    return job_misses_baseline(self) ||
           self->job_sum.best_gbs[0] < WHOLE_JOB_WARN_SHARE * slowest_part(self);
}

static void report_wrong_host(const survey *self, const roster_host *host, run *into) {
    finding *added = wording_add(self, into, VERDICT_WRONG, "inside_host", NO_RAIL,
                                 "the all-reduce among the ranks of %s gave wrong sums; take it "
                                 "out of service, and run gemmbench check --level standard on it",
                                 host->name);
    wording_blame(self, added, host, NO_RAIL);
    summary_set_brief(added, "%s corrupts data among its own ranks", host->name);
}

static void report_slow_host(const survey *self, int number, double reference, run *into) {
    const roster_host *host = &self->roster.hosts[number];
    double gbs = self->host_sums.best_gbs[number];
    finding *added = wording_add(
        self, into, slow_verdict(self), "inside_host", NO_RAIL,
        "the all-reduce among the ranks of %s is slow: at best %s the %s of other hosts; run "
        "gemmbench check --level standard on it",
        host->name, wording_shortfall(gbs, reference).text, format_number(reference).text);
    wording_blame(self, added, host, NO_RAIL);
    wording_set_shortfall(added, gbs, reference);
    wording_set_limit(added, SCOPE_HOST, slow_share(self) * reference);
    summary_set_brief(added, "%s is %.0f%% slow among its own ranks", host->name,
                      wording_percent_under(gbs, reference));
}

/* `subject` names an all-reduce, and `title` what it was held against. */
static finding *report_slow_sum(const survey *self, verdict outcome, const char *subject,
                                double gbs, const char *title, double reference, run *into) {
    finding *added =
        wording_add(self, into, outcome, "all_reduce", NO_RAIL, "%s reaches %s %s %s", subject,
                    wording_shortfall(gbs, reference).text, title, format_number(reference).text);
    wording_set_shortfall(added, gbs, reference);
    summary_set_brief(added, "%s is %.0f%% slow", subject, wording_percent_under(gbs, reference));
    return added;
}

/* Too few hosts are fast to set the reference, but they show what the others might reach. */
static void report_slow_majority(const survey *self, const double *references, run *into) {
    double *best = survey_host_references(self, true), usual = NAN, fastest = NAN;
    json_t *names = json_array();
    for (int host = 0; host < self->host_sums.count; host++)
        if (references[host] < slow_share(self) * best[host] &&
            self->host_sums.best_gbs[host] >= slow_share(self) * best[host]) {
            list_add(names, value_text(self->roster.hosts[host].name));
            usual = references[host];
            fastest = best[host];
        }
    if (json_array_size(names)) {
        char *hosts = hosts_phrase(names, MOST_HOSTS_NAMED);
        bool only_warns = !self->is_on_gpus || !isnan(self->host_sums.baseline_gbs);
        finding *added = wording_add(
            self, into, only_warns ? VERDICT_WARN : VERDICT_INCOMPLETE, "undecided", NO_RAIL,
            "among their own ranks, most hosts reach at best %s the %s of %s; the evidence cannot "
            "decide whether most are slow or these few are wired differently, so run gemmbench "
            "check --level standard on one of the others",
            wording_shortfall(usual, fastest).text, format_number(fastest).text, hosts);
        summary_set_brief(added, "most hosts are %.0f%% slower inside than %s",
                          wording_percent_under(usual, fastest), hosts);
        free(hosts);
    }
    json_decref(names);
    free(best);
}

static void report_host_sums(const survey *self, run *into) {
    const survey_sum *sums = &self->host_sums;
    double *references = survey_host_references(self, false);
    for (int host = 0; host < sums->count; host++) {
        if (sums->was_wrong[host])
            report_wrong_host(self, &self->roster.hosts[host], into);
        else if (sums->is_finished && sums->best_gbs[host] < slow_share(self) * references[host])
            report_slow_host(self, host, references[host], into);
    }
    if (sums->is_finished)
        report_slow_majority(self, references, into);
    free(references);
    if (sums->is_finished && hosts_miss_baseline(self))
        props_set_text(report_slow_sum(self, slow_verdict(self), "the usual host's all-reduce",
                                       median_of(sums), "the baseline's", sums->baseline_gbs, into)
                           ->details,
                       KEY_AGAINST, "baseline");
}

static bool has_finding(const run *record, verdict least) {
    for (size_t i = 0; i < record->finding_count; i++)
        if (record->findings[i]->verdict >= least)
            return true;
    return false;
}

static void report_unjudged_job(const survey *self, run *into) {
    finding *added = wording_add(self, into, VERDICT_WARN, "unjudged", NO_RAIL,
                                 "the speed of the whole job's all-reduce was not checked: %s is "
                                 "too short a message for %zu ranks; give --baseline, or a larger "
                                 "--bytes",
                                 format_bytes((double)self->job_bytes).text,
                                 json_array_size(self->roster.ranks));
    xreplace(&added->kind, "config");
    summary_set_brief(added, "the speed of the whole job's all-reduce was not checked");
}

/* One faulty part spoils the whole job, so the job gets a finding only if no part has one. */
static void report_job_sum(const survey *self, run *into) {
    const survey_sum *sum = &self->job_sum;
    const char *subject = "the whole job's all-reduce";
    if (sum->was_wrong[0] && !has_finding(into, VERDICT_WRONG))
        summary_set_brief(
            wording_add(self, into, VERDICT_WRONG, "all_reduce", NO_RAIL,
                        "%s gave wrong sums, though no pair or host did; the evidence "
                        "cannot decide who is at fault, so scan each half of the hosts",
                        subject),
            "%s gave wrong sums", subject);
    if (!sum->is_finished || has_finding(into, VERDICT_FAIL))
        return;
    if (isnan(sum->baseline_gbs) && part_bytes(self) < WHOLE_JOB_LEAST_PART_BYTES)
        report_unjudged_job(self, into);
    if (!findings_doubt_job_sum(self))
        return;
    if (job_misses_baseline(self))
        props_set_text(report_slow_sum(self, VERDICT_FAIL, subject, sum->best_gbs[0],
                                       "the baseline's", sum->baseline_gbs, into)
                           ->details,
                       KEY_AGAINST, "baseline");
    else
        report_slow_sum(self, VERDICT_WARN, subject, sum->best_gbs[0],
                        rails_at_once(self) > 1 ? "its slowest host's, or its rails' together,"
                                                : "its slowest pair's or host's",
                        slowest_part(self), into);
}

void findings_of_sums(const survey *self, run *into) {
    report_host_sums(self, into);
    report_job_sum(self, into);
}
