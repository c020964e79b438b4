#include "report/layout/faults.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/node/cause.h"

#include <stdlib.h>
#include <string.h>

/* Either text may be NULL. */
static bool is_same(const char *one, const char *other) {
    return one && other ? strcmp(one, other) == 0 : one == other;
}

/* A comparison holds the findings of many runs, and one run's fault does not explain another's. */
static bool share(const finding *one, const finding *other, const char *key) {
    return is_same(props_text(one->details, key), props_text(other->details, key));
}

static bool are_of_one_device(const finding *one, const finding *other) {
    return is_same(one->device, other->device) && share(one, other, KEY_FILE);
}

static bool is_about(const finding *found, const char *what) {
    return what && !fault_is_slow(found) &&
           (props_is(found->details, KEY_CAUSE, what) || strcmp(found->kind, what) == 0);
}

bool fault_is_slow(const finding *found) {
    return text_find("slow,drift", found->kind) >= 0;
}

bool fault_blames_card(const finding *found) {
    const char *name = props_text(found->details, KEY_CAUSE);
    return found->verdict >= VERDICT_FAIL &&
           (!name ||
            text_find("other_process,power_limit,clock_setting,old_library,fabric", name) < 0);
}

const finding *fault_find(const run *record, const char *id, const char *what) {
    for (size_t i = 0; i < record->finding_count; i++)
        if (is_same(record->findings[i]->device, id) && is_about(record->findings[i], what))
            return record->findings[i];
    return NULL;
}

/* A slow rank has no cause of its own, so it takes that of its device's other slow results. */
const char *fault_cause(const run *record, const finding *found) {
    const char *name = props_text(found->details, KEY_CAUSE);
    for (size_t i = 0; !name && found->device && fault_is_slow(found) && i < record->finding_count;
         i++)
        if (fault_is_slow(record->findings[i]) && are_of_one_device(record->findings[i], found))
            name = props_text(record->findings[i]->details, KEY_CAUSE);
    return name;
}

/* One GPU with an NVLink down slows the copies of all the others, so that fault is the origin on
 * any device, unless several GPUs have it. */
static const finding *origin_of_slow(const run *record, const finding *found) {
    const char *name = fault_cause(record, found);
    const finding *elsewhere = NULL;
    size_t count = 0;
    for (size_t i = 0; name && i < record->finding_count; i++) {
        const finding *other = record->findings[i];
        if (!is_about(other, name) || !share(other, found, KEY_FILE))
            continue;
        if (is_same(other->device, found->device))
            return other;
        elsewhere = other;
        count++;
    }
    return count == 1 && is_same(name, cause_describe(CAUSE_NVLINK_DOWN)->name) ? elsewhere : found;
}

/* A sharded product waits for its slowest device. If `found` is about one, this returns the finding
 * of a device whose own product was slow in the same run. Otherwise it returns `found`. */
static const finding *slow_part_of(const run *record, const finding *found) {
    bool is_sharded = props_is(found->details, KEY_CAUSE, cause_describe(CAUSE_SLOW_PART)->name);
    for (size_t i = 0; is_sharded && i < record->finding_count; i++) {
        const finding *other = record->findings[i];
        const char *test = props_text(other->details, KEY_CASE);
        if (fault_is_slow(other) && share(other, found, KEY_FILE) && test &&
            strstr(test, BENCHMARK_GEMM))
            return other;
    }
    return found;
}

const finding *fault_origin(const run *record, const finding *found) {
    if (fault_is_slow(found))
        return origin_of_slow(record, slow_part_of(record, found));
    bool is_unfinished = found->verdict == VERDICT_INCOMPLETE && is_about(found, "missing");
    bool is_wrong = found->verdict == VERDICT_WRONG && props_text(found->details, KEY_REMEDY);
    for (size_t i = 0; (is_unfinished || is_wrong) && i < record->finding_count; i++) {
        const finding *other = record->findings[i];
        if (are_of_one_device(other, found) &&
            (is_wrong ? share(other, found, KEY_REMEDY) : is_about(other, "lost")))
            return other;
    }
    return found;
}

const char *fault_remedy(const finding *found) {
    const char *remedy = props_text(found->details, KEY_REMEDY);
    return !remedy && found->verdict == VERDICT_WRONG
               ? "Take the node out of service, and keep this run as evidence"
               : remedy;
}

char *fault_message_without_slot(const finding *found, const char *address) {
    char *text = xstrdup(found->message && *found->message ? found->message : "no reason given");
    char *opening = address ? xformat(" (PCI %s", address) : NULL;
    char *slot = opening ? strstr(text, opening) : NULL, *end = slot ? strchr(slot, ')') : NULL;
    if (end)
        memmove(slot, end + 1, strlen(end + 1) + 1);
    free(opening);
    return text;
}

const char *fault_device_name(const char *id) {
    return is_same(id, "gpu") ? "the GPUs together" : id;
}

const char *fault_of_verdict(verdict outcome) {
    static const char *const words[] = {
        [VERDICT_PASS] = "showed no fault, so nothing here is a reason to return it",
        [VERDICT_WARN] = "did not fail, but has warnings",
        [VERDICT_INCOMPLETE] = "has tests that are unfinished or missing",
        [VERDICT_FAIL] = "failed its tests",
        [VERDICT_WRONG] = "gave wrong results",
    };
    return words[outcome];
}
