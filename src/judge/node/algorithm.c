#include "judge/node/algorithm.h"

#include "base/alloc.h"
#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "judge/node/summary.h"

#include <stdlib.h>

static int64_t place_of(const result *measured, const char *key) {
    return props_int(json_object_get(measured->details, key), KEY_PLACE, 0);
}

bool algorithm_was_left_out(const result *measured) {
    return props_int(json_object_get(measured->details, KEY_ALGORITHM), KEY_LEFT_OUT, 0) > 0;
}

bool algorithm_is_same(const result *one, const result *other) {
    return place_of(one, KEY_ALGORITHM) == place_of(other, KEY_ALGORITHM);
}

static bool same_product(const result *one, const result *other) {
    static const char *const keys[] = {KEY_M,      KEY_N,    KEY_K,         KEY_DTYPE,
                                       KEY_LAYOUT, KEY_INIT, KEY_FAST_ACCUM};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *own = json_object_get(one->params, keys[i]);
        if (own && !json_equal(own, json_object_get(other->params, keys[i])))
            return false;
    }
    return true;
}

typedef struct judging {
    run *record;
    result *const *fresh; /* the results being judged, which the run may not hold */
    size_t fresh_count;
} judging;

/* A result of the same case on a sibling, which has the suspect's wrong algorithm under `key`. */
static const result *find_witness(const judging *self, const result *suspect, const char *key) {
    const run *record = self->record;
    size_t recorded = record->result_count;
    for (size_t i = 0; i < recorded + self->fresh_count; i++) {
        const result *other = i < recorded ? record->results[i] : self->fresh[i - recorded];
        if (other->verified && !result_is_on(other, suspect->device) &&
            place_of(other, key) == place_of(suspect, KEY_WRONG_ALGORITHM) &&
            same_product(suspect, other) &&
            evidence_same_model(run_device(record, suspect->device),
                                run_device(record, other->device)))
            return other;
    }
    return NULL;
}

/* For the caller to free. Only a fault on several GPUs is sure to be the library's. */
static char *advise(const judging *self, const result *suspect) {
    if (props_int(suspect->params, KEY_SHARDS, 1) > 1 ||
        find_witness(self, suspect, KEY_WRONG_ALGORITHM))
        return xstrdup("Other GPUs show the same, so try another version of it");
    return xformat("Repeat the case with --algorithm %lld of gemm on another GPU of this model: if "
                   "it is right there, this GPU is faulty",
                   (long long)place_of(suspect, KEY_WRONG_ALGORITHM));
}

static void judge_one(const judging *self, result *measured) {
    run *record = self->record;
    const char *error =
        props_text(json_object_get(measured->details, KEY_WRONG_ALGORITHM), KEY_ERROR);
    long long place = place_of(measured, KEY_WRONG_ALGORITHM);
    const result *witness = find_witness(self, measured, KEY_ALGORITHM);
    char *title = likeness_title(measured);
    if (witness) {
        char *reason =
            xformat("%s; algorithm %lld gives right results on %s", error, place, witness->device);
        result_reject(measured, RESULT_WRONG, reason);
        run_add_finding(record, VERDICT_WRONG, "wrong", measured->device, "%s: %s", title, reason);
        free(reason);
    } else {
        char *advice = advise(self, measured);
        finding *added = run_add_finding(
            record, VERDICT_WARN, "health", measured->device,
            "%s: algorithm %lld of %s gave the same wrong result every time (%s), and another "
            "gave the right one, so it was dropped. The library is suspect. %s",
            title, place, measured->library ? measured->library : "the library", error, advice);
        free(advice);
        summary_set_brief(added, "library suspect: one algorithm is wrong in %s", title);
        props_set_text(added->details, "cause", "library_suspect");
    }
    free(title);
}

void algorithm_judge(run *record, result *const *results, size_t count) {
    const judging self = {record, results, count};
    for (size_t i = 0; i < count; i++)
        if (place_of(results[i], KEY_WRONG_ALGORITHM) && results[i]->status != RESULT_WRONG)
            judge_one(&self, results[i]);
}
