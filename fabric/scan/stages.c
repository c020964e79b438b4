#include "fabric/scan/stages.h"

#include "base/alloc.h"
#include "fabric/job/job.h"
#include "fabric/scan/findings.h"
#include "fabric/scan/pairing.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* An all-reduce that seems slow is measured this many times, and its best rate counts. */
enum { MOST_SUM_ROUNDS = 3 };

static bool is_planner(void) {
    return job_rank() == 0;
}

/* Gives NaN for wrong data. A timer that shows no time would also give NaN, so that is an error. */
static status rate_of(const stages *self, const int *ranks, int count, double bytes, double *gbs) {
    bool was_wrong = rounds_were_wrong(self->rounds, ranks, count);
    *gbs = was_wrong ? NAN : result_rate(bytes, rounds_seconds(self->rounds, ranks, count));
    if (was_wrong || !isnan(*gbs))
        return STATUS_OK;
    rank_status_raise(job_rank_status(), NOBODY, "the timer of %s measured no time",
                      rank_status_name(job_rank_status(), ranks[0]).text);
    return rank_status_check(job_rank_status());
}

static void assign_ranks(const stages *self, int number, const int *partners) {
    const survey_rail *rail = &self->survey->rails[number];
    int *of_ranks = rounds_partners(self->rounds);
    for (int rank = 0; rank < job_size(); rank++)
        of_ranks[rank] = NOBODY;
    for (int host = 0; host < rail->evidence.hosts; host++)
        if (partners[host] != NO_PARTNER)
            of_ranks[rail->hosts[host]->ranks[number]] = rail->hosts[partners[host]]->ranks[number];
}

/* A round that failed gives no rates, but the wrong data that it saw still counts. */
static status keep_pairs(const stages *self, int number, round_kind kind, int *partners,
                         status outcome) {
    survey_rail *rail = &self->survey->rails[number];
    double *gbs = xcalloc((size_t)rail->evidence.hosts, sizeof *gbs);
    int kept = 0;
    for (int host = 0; host < rail->evidence.hosts; host++) {
        if (partners[host] <= host)
            continue;
        int ranks[] = {rail->hosts[host]->ranks[number],
                       rail->hosts[partners[host]]->ranks[number]};
        gbs[host] = NAN;
        if (outcome == STATUS_OK)
            outcome = rate_of(self, ranks, 2, (double)self->survey->bytes, &gbs[host]);
        if (outcome == STATUS_OK || rounds_were_wrong(self->rounds, ranks, 2))
            kept++;
        else
            partners[host] = NO_PARTNER;
    }
    if (outcome == STATUS_OK)
        rail->operations += kept * rounds_operations(self->rounds);
    if (kept)
        survey_add_round(rail, kind, partners, gbs);
    free(gbs);
    return outcome;
}

static status measure_rail(const stages *self, int number) {
    survey_rail *rail = &self->survey->rails[number];
    int *partners = xcalloc((size_t)rail->evidence.hosts, sizeof *partners);
    status outcome = STATUS_OK;
    for (bool is_wanted = true; outcome == STATUS_OK && is_wanted;) {
        round_kind kind = ROUND_SURVEY;
        if (is_planner()) {
            is_wanted =
                pairing_next(&rail->evidence, self->seed + (uint64_t)number, partners, &kind);
            rail->is_finished = !is_wanted;
            assign_ranks(self, number, partners);
        }
        outcome = rounds_run(self->rounds, &is_wanted);
        if (is_planner() && is_wanted)
            outcome = keep_pairs(self, number, kind, partners, outcome);
        if (is_planner() && outcome == STATUS_OK)
            self->after_round(self->context);
    }
    free(partners);
    return outcome;
}

/* `groups` has an entry for each of the sum's rates. */
static status keep_sums(const stages *self, survey_sum *sum, const traffic_group *groups,
                        status outcome) {
    for (int i = 0; i < sum->count; i++) {
        const traffic_group *each = &groups[i];
        double bytes = (double)survey_bytes_of(self->survey, sum) *
                       operation_bus_factor(OP_ALL_REDUCE, each->size);
        double gbs = NAN;
        if (outcome == STATUS_OK && each->size > 1) {
            outcome = rate_of(self, each->members, each->size, bytes, &gbs);
            sum->operations += rounds_operations(self->rounds);
        }
        sum->was_wrong[i] |= rounds_were_wrong(self->rounds, each->members, each->size);
        sum->best_gbs[i] = sum->was_wrong[i] ? NAN : fmax(sum->best_gbs[i], gbs);
    }
    sum->rounds++;
    return outcome;
}

static status measure_sum(const stages *self, survey_sum *sum, traffic_group own,
                          const traffic_group *groups, bool (*is_doubtful)(const survey *)) {
    status outcome =
        rounds_begin(self->rounds, OP_ALL_REDUCE, survey_bytes_of(self->survey, sum), own);
    for (bool is_wanted = true; outcome == STATUS_OK && is_wanted;) {
        if (is_planner()) {
            is_wanted =
                !sum->rounds || (sum->rounds < MOST_SUM_ROUNDS && is_doubtful(self->survey));
            sum->is_finished = !is_wanted;
        }
        outcome = rounds_run(self->rounds, &is_wanted);
        if (is_planner() && is_wanted)
            outcome = keep_sums(self, sum, groups, outcome);
        if (is_planner() && outcome == STATUS_OK)
            self->after_round(self->context);
    }
    return outcome;
}

static status measure_hosts(const stages *self) {
    const roster *all = &self->survey->roster;
    traffic_group *groups = xcalloc((size_t)all->host_count, sizeof *groups);
    for (int host = 0; host < all->host_count; host++)
        groups[host] = (traffic_group){all->hosts[host].ranks, all->hosts[host].rank_count};
    status outcome = measure_sum(self, &self->survey->host_sums,
                                 groups[roster_host_of(all, job_rank()) - all->hosts], groups,
                                 findings_doubt_host_sums);
    free(groups);
    return outcome;
}

static status measure_job(const stages *self) {
    survey_sum *sum = &self->survey->job_sum;
    traffic_group *groups = xcalloc((size_t)sum->count, sizeof *groups);
    int *ranks = xcalloc((size_t)job_size(), sizeof *ranks);
    for (int rank = 0; rank < job_size(); rank++)
        ranks[rank] = rank;
    groups[0] = (traffic_group){ranks, job_size()};
    status outcome = measure_sum(self, sum, (traffic_group){0}, groups, findings_doubt_job_sum);
    free(ranks);
    free(groups);
    return outcome;
}

static status measure_pairs(stages *self) {
    status outcome =
        rounds_begin(self->rounds, OP_SEND_RECEIVE, self->survey->bytes, (traffic_group){0});
    for (int rail = 0; outcome == STATUS_OK && rail < self->survey->rail_count; rail++) {
        outcome = measure_rail(self, rail);
        self->is_in_pairs = outcome != STATUS_OK;
    }
    if (outcome != STATUS_OK)
        return outcome;
    result *transport = result_create(BENCHMARK_SCAN, NULL, NULL);
    outcome = rounds_note_transport(self->rounds, transport);
    if (outcome == STATUS_OK)
        self->survey->transport = transport;
    else if (!watchdog_abandoned())
        result_destroy(transport);
    return outcome;
}

status stages_measure(stages *self) {
    status outcome = self->survey->rail_count ? measure_pairs(self) : STATUS_OK;
    if (outcome == STATUS_OK && survey_has_host_sums(self->survey))
        outcome = measure_hosts(self);
    if (outcome == STATUS_OK && survey_has_job_sum(self->survey))
        outcome = measure_job(self);
    return outcome;
}
