#include "judge/fleet/analysis.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/digests.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/evidence.h"
#include "judge/node/references/references.h"
#include "record/hosts.h"

#include <stdlib.h>
#include <string.h>

analysis analysis_of(const run *record, const result *measured) {
    analysis self = {0};
    if (!result_has_rate(measured) || !result_is_speed_test(measured))
        return self;
    self.digests = digests_list(measured);
    self.recipe = self.digests ? digests_recipe(record, measured) : 0;
    self.is_doubtful = evidence_timer_in_doubt(record, measured->device);
    self.likeness = likeness_key(record, measured);
    text_append(&self.likeness, " ", self.is_doubtful ? "in doubt" : NULL);
    self.group = xformat("%s %.0f", self.likeness,
                         props_real(likeness_device(record, measured), KEY_POWER_LIMIT_W));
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
    props_set_real(group, KEY_POWER_LIMIT_W, props_real(entry, KEY_POWER_LIMIT_W));
    char *title = likeness_group_title(measured);
    props_set_text(group, KEY_CASE, title);
    free(title);
    return group;
}
