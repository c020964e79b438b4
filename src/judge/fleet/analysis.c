#include "judge/fleet/analysis.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/fleet/digests.h"
#include "judge/fleet/fleet.h"
#include "judge/likeness.h"
#include "judge/node/algorithm.h"
#include "judge/node/evidence.h"
#include "judge/node/references/references.h"
#include "record/hosts.h"

#include <stdlib.h>
#include <string.h>

/* Returns the hash that stands for a result's case, whatever its outcome. The regime is left out,
 * because a case that failed early has none. The threads and the shape's name do not count
 * either. Nor does the size of a scan, which asks the same of a host among any number of others,
 * or the message of its all-reduce, which grows with them. */
static uint64_t test_of(const result *measured) {
    uint64_t test = fleet_hash(likeness_route(measured), measured->benchmark);
    const char *key;
    json_t *value;
    json_object_foreach (measured->params, key, value) {
        const char *text = json_string_value(value);
        bool is_incidental = strcmp(key, KEY_REGIME) == 0 || strcmp(key, KEY_THREADS) == 0 ||
                             strcmp(key, KEY_NAME) == 0;
        is_incidental |=
            strcmp(measured->benchmark, BENCHMARK_SCAN) == 0 &&
            (strcmp(key, KEY_HOSTS) == 0 || strcmp(key, KEY_RANKS) == 0 ||
             (strcmp(key, KEY_SIZE_BYTES) == 0 && !json_object_get(measured->params, KEY_RAIL)));
        if (!is_incidental && !result_is_on(measured, text))
            test += fleet_hash(
                fleet_hash((uint64_t)json_integer_value(value) + json_is_true(value), key), text);
    }
    return test;
}

analysis analysis_of(const run *record, const result *measured) {
    analysis self = {.test = test_of(measured)};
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
    self.by_model = expectation_judge(&self.expected, measured);
    self.may_differ = algorithm_was_left_out(measured) ||
                      likeness_pair_may_be_slower(record, measured) ||
                      props_bool(measured->details, KEY_BELOW_LARGEST);
    self.cause = self.expected.is_of_all_reduce
                     ? cause_of_slow_all_reduce(record).cause
                     : cause_find(record, measured, result_speed(measured), NAN).cause;
    if (result_spans_hosts(measured))
        self.cause = CAUSE_FABRIC;
    return self;
}

void analysis_clear(analysis *self) {
    free(self->likeness);
    free(self->group);
    free(self->digests);
}
