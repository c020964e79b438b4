#include "judge/node/algorithm.h"

#include "base/alloc.h"
#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "judge/node/summary.h"
#include "record/wrong.h"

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
    return props_int(one->params, KEY_BATCH, 1) == props_int(other->params, KEY_BATCH, 1);
}

/* A sibling's result is looked for both in the run and among the results that are being judged. */
typedef struct result_pool {
    run *record;
    result *const *new_results; /* The run may not hold these yet. */
    size_t new_count;
} result_pool;

/* Finds a sibling's verified result of the same case that names the suspect's wrong algorithm under
 * `key`: either as the one that it ran, or as one that was wrong there too. */
static const result *find_sibling_result(const result_pool *self, const result *suspect,
                                         const char *key) {
    const run *record = self->record;
    size_t recorded = record->result_count;
    for (size_t i = 0; i < recorded + self->new_count; i++) {
        const result *other = i < recorded ? record->results[i] : self->new_results[i - recorded];
        if (other->verified && !result_is_on(other, suspect->device) &&
            place_of(other, key) == place_of(suspect, KEY_WRONG_ALGORITHM) &&
            same_product(suspect, other) &&
            evidence_same_model(run_device(record, suspect->device),
                                run_device(record, other->device)))
            return other;
    }
    return NULL;
}

/* Returns advice for the caller to free. Only a fault on several GPUs is surely the library's. */
static char *advice_for(const result_pool *self, const result *suspect) {
    if (props_int(suspect->params, KEY_SHARDS, 1) > 1 ||
        find_sibling_result(self, suspect, KEY_WRONG_ALGORITHM))
        return xstrdup("Other GPUs show the same, so try another version of it");
    return xformat("Repeat the case with --algorithm %lld of gemm on another GPU of this model: if "
                   "it is right there, this GPU is faulty",
                   (long long)place_of(suspect, KEY_WRONG_ALGORITHM));
}

static void judge_one(const result_pool *self, result *measured) {
    run *record = self->record;
    const char *error =
        props_text(json_object_get(measured->details, KEY_WRONG_ALGORITHM), KEY_ERROR);
    long long place = place_of(measured, KEY_WRONG_ALGORITHM);
    const result *sibling = find_sibling_result(self, measured, KEY_ALGORITHM);
    char *title = likeness_title(measured);
    if (sibling) {
        char *reason =
            xformat("%s; algorithm %lld gives right results on %s", error, place, sibling->device);
        result_reject(measured, RESULT_WRONG, reason);
        finding *added = run_add_finding(record, VERDICT_WRONG, "wrong", measured->device, "%s: %s",
                                         title, reason);
        wrong_describe(added, measured);
        free(reason);
    } else {
        char *advice = advice_for(self, measured);
        finding *added = run_add_finding(
            record, VERDICT_WARN, "health", measured->device,
            "%s: algorithm %lld of %s gave the same wrong result every time (%s), and another "
            "gave the right one, so it was dropped. The library is suspect. %s",
            title, place, measured->library ? measured->library : "the library", error, advice);
        free(advice);
        summary_set_brief(added, "is wrong with one algorithm, so the library is suspect (%s)",
                          title);
        props_set_text(added->details, KEY_CAUSE, "library_suspect");
    }
    free(title);
}

void algorithm_judge(run *record, result *const *results, size_t count) {
    const result_pool self = {record, results, count};
    for (size_t i = 0; i < count; i++)
        if (place_of(results[i], KEY_WRONG_ALGORITHM) && results[i]->status != RESULT_WRONG)
            judge_one(&self, results[i]);
}
