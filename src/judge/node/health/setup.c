/* Judges how a GPU is built and set up: its SMs, its memory, its power limit and who else uses
 * it. */
#include "judge/node/health/rules.h"

#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/thresholds.h"

#include <math.h>

#define MIB 1048576.0

static double ecc_mode(const run *record, const json_t *entry) {
    return evidence_highest(evidence_health(record, props_text(entry, KEY_ID)), KEY_ECC_ENABLED);
}

/* On GDDR cards ECC takes a share of the memory, so only cards in one mode can be compared, and one
 * whose mode is unknown cannot be failed for its memory. */
static void judge_against_siblings(const health_subject *gpu) {
    double sms = props_real(gpu->entry, KEY_UNITS), most_sms = sms;
    double bytes = props_real(gpu->entry, KEY_MEMORY_BYTES), most_bytes = bytes;
    double mode = ecc_mode(gpu->record, gpu->entry);
    for (size_t i = 0; i < json_array_size(gpu->record->devices); i++) {
        const json_t *other = json_array_get(gpu->record->devices, i);
        if (!evidence_same_model(gpu->entry, other))
            continue;
        most_sms = fmax(most_sms, props_real(other, KEY_UNITS));
        if (isnan(mode) || mode == ecc_mode(gpu->record, other))
            most_bytes = fmax(most_bytes, props_real(other, KEY_MEMORY_BYTES));
    }
    const gpu_model *known = evidence_spec(gpu->entry).model;
    verdict outcome = known && known->is_consumer ? VERDICT_WARN : VERDICT_FAIL;
    const char *remedy = "compare their part numbers and VBIOS, and return the card if they match";
    if (sms < most_sms)
        health_report(gpu, outcome, "siblings_differ",
                      "has fewer SMs than a sibling of the same model", remedy,
                      "has %.0f SMs, where a sibling of the same model has %.0f", sms, most_sms);
    if (bytes < SAME_MEMORY_SHARE * most_bytes)
        health_report(gpu, isnan(mode) ? VERDICT_WARN : outcome, "siblings_differ",
                      "has less memory than a sibling of the same model", remedy,
                      "has %.0f MiB of memory, where a sibling of the same model has %.0f",
                      bytes / MIB, most_bytes / MIB);
}

void health_judge_setup(const health_subject *gpu) {
    const cause_text *limit = cause_describe(CAUSE_POWER_LIMIT);
    const cause_text *shared = cause_describe(CAUSE_OTHER_PROCESS);
    /* A GPU that failed at discovery may not have reported its SMs and memory. */
    if (!props_text(gpu->entry, KEY_FAULT))
        judge_against_siblings(gpu);
    if (evidence_limit_lowered(gpu->entry))
        health_report(gpu, VERDICT_WARN, limit->name, "has a lowered power limit", limit->remedy,
                      "%s: %.0f W of a default %.0f W", limit->words,
                      props_real(gpu->entry, KEY_POWER_LIMIT_W),
                      props_real(gpu->entry, KEY_DEFAULT_POWER_LIMIT_W));
    if (evidence_highest(gpu->health, KEY_OTHER_PROCESSES) > 0)
        health_report(gpu, VERDICT_WARN, shared->name, "is in use by another process",
                      shared->remedy, "%s is using the GPU", shared->words);
}
