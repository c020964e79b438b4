#include "fabric/scan/references.h"

#include "base/alloc.h"
#include "base/units.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The number of hosts does not matter, except to the whole job, whose ranks are a parameter. */
static bool is_alike(const result *saved, const char *engine, json_t *params) {
    props_set(params, KEY_HOSTS, json_integer(props_int(saved->params, KEY_HOSTS, 0)));
    return strcmp(saved->benchmark, BENCHMARK_SCAN) == 0 && saved->engine &&
           strcmp(saved->engine, engine) == 0 && result_has_rate(saved) &&
           json_equal(saved->params, params);
}

/* Of several saved scans, the fastest counts. Takes ownership of `params`. */
static double saved_rate(const run_list *runs, const char *engine, json_t *params,
                         const char *metric) {
    double rate = NAN;
    for (size_t i = 0; i < runs->count; i++)
        for (size_t j = 0; j < runs->items[i]->result_count; j++) {
            const result *each = runs->items[i]->results[j];
            if (is_alike(each, engine, params) && result_metric(each, metric) > 0)
                rate = fmax(rate, result_metric(each, metric));
        }
    json_decref(params);
    return rate;
}

status references_take_baseline(survey *self, const run_list *runs, const char *path,
                                const char *engine) {
    self->host_sums.baseline_gbs =
        saved_rate(runs, engine, survey_params(self, SCOPE_HOST, 0), KEY_USUAL);
    self->job_sum.baseline_gbs =
        saved_rate(runs, engine, survey_params(self, SCOPE_JOB, 0), KEY_USUAL);
    bool matches = !self->rail_count && !isnan(self->host_sums.baseline_gbs);
    for (int rail = 0; rail < self->rail_count; rail++) {
        double rate = saved_rate(runs, engine, survey_params(self, SCOPE_PAIRS, rail), KEY_USUAL);
        self->rails[rail].baseline_gbs = rate;
        self->rails[rail].evidence.baseline_tier_gbs = fmax(
            0, saved_rate(runs, engine, survey_params(self, SCOPE_PAIRS, rail), KEY_SLOWER_TIER));
        matches = matches || !isnan(rate);
    }
    if (!matches)
        return fail(STATUS_USAGE,
                    "--baseline %.400s has no scan by %s with --bytes %s to compare this one with",
                    path, engine, format_bytes((double)self->bytes).text);
    return STATUS_OK;
}

static int card_order(const void *left, const void *right) {
    double one = (*(const network_card *const *)left)->gbs;
    double other = (*(const network_card *const *)right)->gbs;
    return (one > other) - (one < other);
}

const network_card *references_usual_card(const survey *self) {
    size_t hosts = (size_t)self->roster.host_count, count = 0;
    const network_card **cards = xcalloc(hosts, sizeof *cards);
    for (size_t i = 0; i < hosts; i++)
        if (!isnan(self->roster.hosts[i].card.gbs))
            cards[count++] = &self->roster.hosts[i].card;
    qsort((void *)cards, count, sizeof *cards, card_order);
    const network_card *usual = 2 * count > hosts ? cards[count / 2] : NULL;
    free((void *)cards);
    return usual;
}

const network_card *references_card_to_reach(const survey *self) {
    const network_card *card = references_usual_card(self);
    return card && (double)self->bytes >= LINE_RATE_LEAST_SECONDS * card->gbs * 1e9 ? card : NULL;
}

json_t *references_of_rail(const survey *self, int rail) {
    json_t *names = json_array();
    if (self->least_gbs > 0)
        list_add(names, value_text("min-gbs"));
    if (!isnan(self->rails[rail].baseline_gbs))
        list_add(names, value_text("baseline"));
    if (references_card_to_reach(self))
        list_add(names, value_text("line rate"));
    return names;
}
