#include "judge/node/curve.h"

#include "base/units.h"
#include "judge/node/limit.h"
#include "judge/node/references/references.h"

#include <string.h>

/* One file may serve `check` too, so the rows for other benchmarks are left out. */
status curve_read_criteria(const char *limits_path, const char *baseline_path, double min_gbs,
                           acceptance_criteria *self) {
    status outcome = acceptance_criteria_load(limits_path, baseline_path, self);
    if (outcome != STATUS_OK)
        return outcome;
    self->rules.skip_model = self->rules.skip_siblings = true;
    acceptance_criteria_add_limit(self, "--min-gbs", min_gbs, UNIT_GBS);
    bool any_from_file = false;
    for (size_t i = json_array_size(self->limits); i-- > 0;) {
        json_t *row = json_array_get(self->limits, i);
        if (limit_narrow_to_collectives(row))
            any_from_file = any_from_file || !props_text(row, KEY_OPTION);
        else
            (void)json_array_remove(self->limits, i);
    }
    return !limits_path || any_from_file
               ? STATUS_OK
               : fail(STATUS_USAGE, "%.400s: no limit in it is for the benchmark collective",
                      limits_path);
}

/* A larger size that failed or was skipped still counts, so that a sweep which was cut short is not
 * judged by a small one. Returns the position after the operation's results. */
static size_t mark_smaller_sizes(run *record, size_t first) {
    const char *op = props_text(record->results[first]->params, KEY_OP);
    int64_t largest = 0;
    size_t end = first;
    for (; end < record->result_count && props_is(record->results[end]->params, KEY_OP, op);
         end++) {
        int64_t bytes = props_int(record->results[end]->params, KEY_SIZE_BYTES, 0);
        if (bytes > largest)
            largest = bytes;
    }
    for (size_t i = first; i < end; i++)
        if (props_int(record->results[i]->params, KEY_SIZE_BYTES, 0) < largest)
            props_set_bool(record->results[i]->details, KEY_BELOW_LARGEST, true);
    return end;
}

static bool lacks_baseline(const run *record, const result *measured, const criteria *rules) {
    return result_has_rate(measured) && !props_bool(measured->details, KEY_BELOW_LARGEST) &&
           isnan(expectation_by_baselines(record, measured, rules->baseline_index).rate);
}

void curve_judge(run *record, const criteria *rules) {
    size_t earlier = record->finding_count;
    for (size_t first = 0; first < record->result_count;)
        first = mark_smaller_sizes(record, first);
    speed_judge_each(record, rules);
    bool has_criteria = rules->baseline_count > 0 || json_array_size(rules->limits) > 0;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (has_criteria && each->status == RESULT_SKIPPED &&
            !props_bool(each->details, KEY_BELOW_LARGEST))
            run_add_finding(record, VERDICT_INCOMPLETE, "missing", NULL,
                            "%s is judged at its largest size, and %s was skipped; free some "
                            "memory, or end --bytes at a smaller size",
                            props_text(each->params, KEY_OP),
                            format_bytes(props_real(each->params, KEY_SIZE_BYTES)).text);
        if (rules->baseline_count > 0 && lacks_baseline(record, each, rules))
            run_add_finding(record, VERDICT_INCOMPLETE, "config", NULL,
                            "the baseline has no %s of %s by the same engine, on as many ranks and "
                            "hosts of this model, so that was not compared",
                            props_text(each->params, KEY_OP),
                            format_bytes(props_real(each->params, KEY_SIZE_BYTES)).text);
    }
    /* What several hosts measured together is not held against the one that reports it. */
    if (record->result_count > 0 && props_int(record->results[0]->params, KEY_HOSTS, 1) > 1)
        for (size_t i = earlier; i < record->finding_count; i++)
            xreplace(&record->findings[i]->host, NULL);
}
