#include "fabric/scan/results.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"
#include "fabric/collective/operation.h"
#include "fabric/job/blame.h"
#include "fabric/scan/references.h"
#include "record/groups.h"

#include <math.h>
#include <stdlib.h>

static result *add_blank(const survey *self, const result *form, const char *scope, int rail,
                         run *into) {
    result *added = result_copy(form);
    json_decref(added->params);
    added->params = survey_params(self, scope, rail);
    added->unit = xstrdup(UNIT_GBS);
    /* The findings say who is at fault, and the result's own device is not. */
    props_set(added->details, KEY_CULPRIT, blame_identity(NULL));
    run_add_result(into, added);
    return added;
}

/* Each of `rates` is one sample of the result. They are sorted here. */
static void settle(result *into, double *rates, size_t count, double usual, double work) {
    stats_sort(rates, count);
    into->status = RESULT_OK;
    into->verified = true;
    xreplace(&into->reason, NULL);
    (void)json_object_del(into->details, KEY_CULPRIT);
    into->work = work;
    into->samples = (int64_t)count;
    into->rate.median = usual;
    into->rate.worst = rates[0];
    into->rate.best = rates[count - 1];
    into->seconds.median = work / into->rate.median * 1e-9;
    into->seconds.min = work / into->rate.best * 1e-9;
    into->seconds.max = work / into->rate.worst * 1e-9;
}

static void reject_as_wrong(result *into, size_t wrong, size_t count, const char *what) {
    char *reason = count > 1 ? xformat("data arrived wrong in %zu of %zu %s", wrong, count, what)
                             : xstrdup("data arrived wrong");
    result_reject(into, RESULT_WRONG, reason);
    free(reason);
}

static void label_rail(const survey *self, int number, result *into) {
    const survey_rail *rail = &self->rails[number];
    int64_t hosts = rail->evidence.hosts;
    json_t *references = references_of_rail(self, number);
    char *names = list_join(references, ", ");
    result_label(into, "%zu of %lld pairs in %d rounds", rail->found.link_count,
                 (long long)(hosts * (hosts - 1) / 2), rail_rounds(&rail->evidence));
    size_t slower = 0;
    for (size_t i = 0; i < rail->found.link_count; i++)
        slower += rail->found.links[i].best_gbs < rail->found.limit_gbs;
    if (slower)
        result_label(into, "the rate is the usual pair's, and %zu %s slower", slower,
                     slower == 1 ? "is" : "are");
    if (rail->found.accepts_tier)
        result_label(into, "a slower tier at %s GB/s meets the reference",
                     format_number(rail->found.tier_gbs).text);
    if (names)
        result_label(into, "held against %s", names);
    else
        result_label(into, "no reference but the other pairs");
    props_set(into->details, KEY_REFERENCES, references);
    props_set_int(into->details, "rounds", rail_rounds(&rail->evidence));
    free(names);
}

static void add_rail(const survey *self, int number, const result *form, run *into) {
    const rail_diagnosis *found = &self->rails[number].found;
    result *added = add_blank(self, form, SCOPE_PAIRS, number, into);
    added->work_counts = xstrdup("bytes each way");
    double *rates = xcalloc(found->link_count + 1, sizeof *rates);
    size_t wrong = 0;
    for (size_t i = 0; i < found->link_count; i++) {
        rates[i] = found->links[i].best_gbs;
        wrong += found->links[i].was_wrong;
    }
    if (wrong) {
        reject_as_wrong(added, wrong, found->link_count, "pairs");
    } else if (self->rails[number].is_finished) {
        settle(added, rates, found->link_count, found->usual_gbs, (double)self->bytes);
        result_set_metric(added, KEY_USUAL, found->usual_gbs, UNIT_GBS);
        if (!isnan(found->tier_gbs))
            result_set_metric(added, KEY_SLOWER_TIER, found->tier_gbs, UNIT_GBS);
        added->iterations = self->rails[number].operations;
        label_rail(self, number, added);
        if (self->transport)
            result_adopt_notes(added, self->transport);
    }
    free(rates);
}

static void add_sum(const survey *self, const survey_sum *sum, const char *scope,
                    const result *form, run *into) {
    result *added = add_blank(self, form, scope, 0, into);
    added->work_counts = xstrdup("bus bytes");
    double *rates = xcalloc((size_t)sum->count, sizeof *rates);
    size_t count = stats_copy_known(sum->best_gbs, (size_t)sum->count, rates), wrong = 0;
    for (int i = 0; i < sum->count; i++)
        wrong += sum->was_wrong[i];
    if (wrong) {
        reject_as_wrong(added, wrong, (size_t)sum->count, "hosts");
    } else if (sum->is_finished && count) {
        int ranks = (int)props_int(added->params, KEY_RANKS, 2);
        settle(added, rates, count, stats_median(rates, count),
               (double)survey_bytes_of(self, sum) * operation_bus_factor(OP_ALL_REDUCE, ranks));
        added->iterations = sum->operations;
        result_set_metric(added, KEY_USUAL, added->rate.median, UNIT_GBS);
    }
    free(rates);
}

void results_add(const survey *self, const result *form, run *into) {
    for (int rail = 0; rail < self->rail_count; rail++)
        add_rail(self, rail, form, into);
    if (survey_has_host_sums(self))
        add_sum(self, &self->host_sums, SCOPE_HOST, form, into);
    if (survey_has_job_sum(self))
        add_sum(self, &self->job_sum, SCOPE_JOB, form, into);
}

static json_t *describe_rail(const survey *self, int number) {
    const survey_rail *rail = &self->rails[number];
    json_t *entry = json_object(), *pairs = json_array();
    for (size_t i = 0; i < rail->evidence.sample_count; i++) {
        const pair_sample *each = &rail->evidence.samples[i];
        list_add(pairs, json_pack("[iiio]", (int)(rail->hosts[each->one] - self->roster.hosts),
                                  (int)(rail->hosts[each->other] - self->roster.hosts),
                                  each->round + 1, value_real(each->gbs)));
    }
    props_set_int(entry, KEY_RAIL, number);
    props_set_real(entry, KEY_USUAL, rail->found.usual_gbs);
    props_set(entry, KEY_PAIRS, pairs);
    return entry;
}

static json_t *group_of_rail(const survey *self, int number) {
    static const verdict marks[] = {[HOST_UNDECIDED] = VERDICT_INCOMPLETE,
                                    [HOST_PASSED] = VERDICT_PASS,
                                    [HOST_SLOW] = VERDICT_FAIL,
                                    [HOST_CORRUPTING] = VERDICT_WRONG,
                                    [HOST_IN_SLOW_GROUP] = VERDICT_FAIL};
    const survey_rail *rail = &self->rails[number];
    char *title = xformat("each host's best pair on rail %d", number);
    char *column = xformat("rail:%d", number);
    json_t *group =
        group_create(title, UNIT_GBS, rail->found.usual_gbs, NAN, rail->found.limit_gbs);
    for (int host = 0; host < rail->evidence.hosts; host++) {
        const host_diagnosis *each = &rail->found.hosts[host];
        group_add_member(group, rail->hosts[host]->name, column,
                         each->state == HOST_CORRUPTING ? NAN : each->best_gbs, marks[each->state]);
    }
    free(column);
    free(title);
    return group;
}

void results_add_details(const survey *self, run *into) {
    json_t *hosts = json_array(), *rails = json_array(), *groups = json_array();
    for (int host = 0; host < self->roster.host_count; host++)
        list_add(hosts, value_text(self->roster.hosts[host].name));
    for (int rail = 0; rail < self->rail_count; rail++) {
        list_add(rails, describe_rail(self, rail));
        if (self->rails[rail].evidence.sample_count)
            list_add(groups, group_of_rail(self, rail));
    }
    props_set(into->details, KEY_JOB_HOSTS, json_incref(hosts));
    props_set(into->details, KEY_LINKS, json_pack("{soso}", KEY_HOSTS, hosts, KEY_RAILS, rails));
    props_set(into->details, KEY_GROUPS, groups);
}
