#include "judge/fleet/analysis.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "judge/fleet/digests.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/evidence.h"
#include "judge/node/references/references.h"
#include "judge/thresholds.h"
#include "record/hosts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A GPU's noise is that of its median, and only the fast half of the interval counts, since one
 * stall can stretch the other. Its extremes say nothing: the best sample may come before the power
 * cap sets in. But whatever else runs on a CPU comes and goes over seconds or minutes, so that its
 * runs differ as much as the samples of one run do. */
static double noise_of(const result *measured, const json_t *entry) {
    double noise = log(measured->seconds.median / measured->seconds.low) / 1.96;
    if (!props_is(entry, KEY_KIND, "gpu") && !vendor_is_gpu_id(measured->device)) {
        double worst = fmax(measured->rate.worst, STALL_SHARE * measured->rate.median);
        if (measured->rate.worst > 0)
            noise = fmax(noise, log(measured->rate.best / worst) / DEVIATIONS_IN_A_RANGE);
    }
    return isfinite(noise) && noise > 0 ? noise : 0;
}

analysis analysis_of(const run *record, const result *measured) {
    analysis self = {0};
    if (!result_has_rate(measured) || !result_is_speed_test(measured))
        return self;
    self.digests = digests_list(measured);
    self.recipe = self.digests ? digests_recipe(record, measured) : 0;
    self.facts.is_doubtful = evidence_timer_in_doubt(record, measured->device);
    self.likeness = likeness_demand_key(record, measured);
    text_append(&self.likeness, " ", self.facts.is_doubtful ? "in doubt" : NULL);
    const json_t *entry = likeness_device(record, measured);
    const char *name = props_text(entry, KEY_NAME), *path = props_text(measured->details, KEY_PATH);
    self.group = xformat("%s %s %s", self.likeness, name ? name : "", path ? path : "");
    self.facts.noise = (float)noise_of(measured, entry);
    self.facts.power_limit_w = (float)props_real(entry, KEY_POWER_LIMIT_W);
    self.expected = expectation_by_model(record, measured);
    self.facts.clock_mhz = cause_clock_mhz(measured);
    self.facts.expected = self.expected.rate;
    self.facts.all_reduce_gbs =
        self.expected.is_of_all_reduce ? expectation_measured(&self.expected, measured) : NAN;
    self.facts.by_model = expectation_judge(&self.expected, measured);
    self.facts.may_differ = algorithm_was_left_out(measured) ||
                            likeness_pair_may_be_slower(record, measured) ||
                            props_bool(measured->details, KEY_BELOW_LARGEST);
    self.facts.cause = self.expected.is_of_all_reduce
                           ? cause_of_slow_all_reduce(record).cause
                           : cause_find(record, measured, result_speed(measured), NAN).cause;
    if (result_spans_hosts(measured))
        self.facts.cause = CAUSE_FABRIC;
    /* The rate of a sharded product depends on its devices as well as on their links. */
    if (strcmp(measured->benchmark, BENCHMARK_SHARD) == 0 &&
        (self.facts.cause == CAUSE_INTERCONNECT || self.facts.cause == CAUSE_FABRIC))
        self.facts.cause = CAUSE_SLOW_PART;
    return self;
}

void analysis_clear(analysis *self) {
    free(self->likeness);
    free(self->group);
    free(self->digests);
}

json_t *analysis_describe_group(const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    json_t *group = json_object(), *params = likeness_params(record, measured);
    props_set_text(group, KEY_MODEL, props_text(entry, KEY_NAME));
    props_set_text(group, KEY_BENCHMARK, measured->benchmark);
    props_set(group, KEY_PARAMS, params);
    props_set_text(group, KEY_ENGINE, measured->engine);
    props_set_text(group, KEY_PATH, props_text(measured->details, KEY_PATH));
    props_set_text(group, KEY_UNIT, measured->unit);
    char *title = likeness_group_title(measured);
    props_set_text(group, KEY_CASE, title);
    free(title);
    char *demand = likeness_demand_key(record, measured), *kind = likeness_model(record, measured);
    /* A case over several GPUs is not one that a single GPU could run. */
    if (!run_device(record, measured->device))
        text_append(&kind, " in ", measured->benchmark);
    props_set_text(group, GROUP_DEMAND, demand);
    props_set_text(group, GROUP_KIND, kind);
    free(kind);
    free(demand);
    return group;
}

/* Power falls faster than the rate does, so a limit that is lower by less than half the loss cannot
 * explain it. */
cause analysis_cause(const sample_facts *facts, double lost, double usual_watts) {
    bool is_open = facts->cause == CAUSE_UNKNOWN || facts->cause == CAUSE_NO_SENSORS ||
                   facts->cause == CAUSE_POWER_CAP;
    return is_open && 1 - facts->power_limit_w / usual_watts >= lost / 2 ? CAUSE_POWER_LIMIT
                                                                         : facts->cause;
}
