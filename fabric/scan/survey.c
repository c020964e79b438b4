#include "fabric/scan/survey.h"

#include "base/alloc.h"
#include "base/sizes.h"
#include "judge/fleet/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static survey_rail rail_create(const survey *self, int rail) {
    const roster *all = &self->roster;
    survey_rail made = {.hosts = xcalloc((size_t)all->host_count, sizeof *made.hosts),
                        .groups = xcalloc((size_t)all->host_count, sizeof *made.groups),
                        .baseline_gbs = NAN};
    int count = 0, group = 0;
    for (const roster_host *each = all->hosts; each < all->hosts + all->host_count; each++) {
        if (each->rank_count <= rail)
            continue;
        if (count)
            group += fleet_name_order(each->group, made.hosts[count - 1]->group) != 0;
        made.groups[count] = group;
        made.hosts[count++] = each;
    }
    made.evidence =
        (rail_evidence){.hosts = count, .groups = made.groups, .least_gbs = self->least_gbs};
    made.found = diagnosis_of(&made.evidence);
    return made;
}

static survey_sum sum_create(int count) {
    survey_sum made = {.count = count,
                       .best_gbs = xcalloc((size_t)count, sizeof *made.best_gbs),
                       .was_wrong = xcalloc((size_t)count, sizeof *made.was_wrong),
                       .baseline_gbs = NAN};
    for (int i = 0; i < count; i++)
        made.best_gbs[i] = NAN;
    return made;
}

static int hosts_with_rail(const roster *all, int rail) {
    int count = 0;
    for (int host = 0; host < all->host_count; host++)
        count += all->hosts[host].rank_count > rail;
    return count;
}

void survey_lay_out(survey *self) {
    self->rails = xcalloc((size_t)self->roster.rail_count, sizeof *self->rails);
    for (; hosts_with_rail(&self->roster, self->rail_count) > 1; self->rail_count++)
        self->rails[self->rail_count] = rail_create(self, self->rail_count);
    self->host_sums = sum_create(self->roster.host_count);
    self->job_sum = sum_create(1);
}

static void sum_clear(survey_sum *self) {
    free(self->best_gbs);
    free(self->was_wrong);
}

void survey_clear(survey *self) {
    for (survey_rail *each = self->rails; self->rail_count--; each++) {
        diagnosis_clear(&each->found);
        rail_clear(&each->evidence);
        free(each->groups);
        free((void *)each->hosts);
    }
    free(self->rails);
    sum_clear(&self->host_sums);
    sum_clear(&self->job_sum);
    result_destroy(self->transport);
    roster_clear(&self->roster);
    *self = (survey){0};
}

void survey_add_round(survey_rail *rail, round_kind kind, const int *partners, const double *gbs) {
    rail_add_round(&rail->evidence, kind, partners, gbs);
    diagnosis_clear(&rail->found);
    rail->found = diagnosis_of(&rail->evidence);
}

json_t *survey_params(const survey *self, const char *scope, int rail) {
    bool is_of_pairs = strcmp(scope, SCOPE_PAIRS) == 0;
    size_t ranks = strcmp(scope, SCOPE_HOST) == 0 ? (size_t)self->roster.rail_count
                                                  : json_array_size(self->roster.ranks);
    json_t *params = json_object();
    props_set_text(params, KEY_SCOPE, scope);
    if (is_of_pairs)
        props_set_int(params, KEY_RAIL, rail);
    props_set_text(params, KEY_OP, is_of_pairs ? "sendrecv" : "allreduce");
    props_set_int(params, KEY_SIZE_BYTES,
                  (int64_t)(strcmp(scope, SCOPE_JOB) == 0 ? self->job_bytes : self->bytes));
    props_set_int(params, KEY_RANKS, is_of_pairs ? 2 : (int64_t)ranks);
    props_set_int(params, KEY_HOSTS, self->roster.host_count);
    return params;
}

bool survey_has_host_sums(const survey *self) {
    return self->roster.rail_count > 1;
}

bool survey_has_job_sum(const survey *self) {
    return self->roster.host_count > 1;
}

double *survey_host_references(const survey *self, bool of_best) {
    const roster *all = &self->roster;
    size_t hosts = (size_t)all->host_count;
    double *references = xcalloc(hosts, sizeof *references), *rates = xcalloc(hosts, sizeof *rates);
    size_t *alike = xcalloc(hosts, sizeof *alike);
    for (size_t first = 0; first < hosts; first++) {
        if (references[first] != 0)
            continue;
        size_t count = 0;
        for (size_t other = first; other < hosts; other++)
            if (roster_hosts_are_alike(all, &all->hosts[first], &all->hosts[other])) {
                rates[count] = self->host_sums.best_gbs[other];
                alike[count++] = other;
            }
        double upper = count > 1 ? diagnosis_upper_rate(rates, count, 1) : NAN;
        for (size_t i = 0; of_best && count > 1 && i < count; i++)
            upper = fmax(upper, rates[i]);
        for (size_t i = 0; i < count; i++)
            references[alike[i]] = upper;
    }
    free(alike);
    free(rates);
    return references;
}

size_t survey_bytes_of(const survey *self, const survey_sum *sum) {
    return sum == &self->job_sum ? self->job_bytes : self->bytes;
}

size_t survey_job_bytes(const survey *self, size_t part, size_t most) {
    return size_max(self->bytes, size_min(part * json_array_size(self->roster.ranks), most));
}
