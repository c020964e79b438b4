/* Judges a GPU's PCIe link, its NVLinks and its NVLink fabric. */
#include "judge/node/health/rules.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/node/nvlinks.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* These are the faulty states among those that read_fabric gives. DCGM's health watch fails a GPU
 * whose registration with the fabric manager has not succeeded, or whose fabric is unhealthy or
 * degraded. */
static const struct {
    const char *state, *meaning, *brief;
    verdict outcome;
} fabric_faults[] = {
    {"not_started", "its registration with the NVLink fabric has not started",
     "has not begun to join the NVLink fabric", VERDICT_FAIL},
    {"in_progress", "its registration with the NVLink fabric is unfinished",
     "has not finished joining the NVLink fabric", VERDICT_FAIL},
    {"failed", "its registration with the NVLink fabric failed", "failed to join the NVLink fabric",
     VERDICT_FAIL},
    {"unhealthy", "the NVLink fabric is unhealthy", "is on an unhealthy NVLink fabric",
     VERDICT_FAIL},
    {"degraded", "the NVLink fabric's bandwidth is degraded",
     "is on an NVLink fabric with degraded bandwidth", VERDICT_FAIL},
    {"limited", "the NVLink fabric has limited capacity",
     "is on an NVLink fabric with limited capacity", VERDICT_WARN},
};

static void judge_fabric(const health_subject *gpu) {
    for (size_t i = 0; i < COUNT_OF(fabric_faults); i++)
        if (props_is(json_object_get(gpu->health, KEY_AFTER), KEY_FABRIC, fabric_faults[i].state) ||
            props_is(json_object_get(gpu->health, KEY_BEFORE), KEY_FABRIC,
                     fabric_faults[i].state)) {
            health_report(gpu, fabric_faults[i].outcome, "fabric", fabric_faults[i].brief,
                          "see the fabric manager's log, and Fabric in nvidia-smi -q", "%s",
                          fabric_faults[i].meaning);
            return;
        }
}

/* Returns a text such as " (links 3, 7)", for the caller to free. It is empty if all are down. */
static char *name_links_down(const health_subject *gpu, double up) {
    const json_t *down = json_object_get(json_object_get(gpu->health, KEY_AFTER), KEY_NVLINKS_DOWN);
    char *numbers = NULL;
    for (size_t i = 0; up > 0 && i < json_array_size(down); i++) {
        char *number = xformat("%lld", (long long)json_integer_value(json_array_get(down, i)));
        text_append(&numbers, ", ", number);
        free(number);
    }
    char *named = numbers ? xformat(" (link%s %s)", json_array_size(down) > 1 ? "s" : "", numbers)
                          : xstrdup("");
    free(numbers);
    return named;
}

static void judge_nvlinks(const health_subject *gpu) {
    nvlink_state links = nvlinks_assess(gpu->record, gpu->id);
    if (links.verdict == VERDICT_PASS)
        return;
    const cause_text *down = cause_describe(CAUSE_NVLINK_DOWN);
    char *named = name_links_down(gpu, links.up);
    char *brief = xformat("has only %.0f of %.0f NVLinks up", links.up, links.expected);
    health_report(gpu, links.verdict, down->name, brief, down->remedy,
                  "%s%s: %.0f up, where %s %.0f", down->words, named, links.up, links.reason,
                  links.expected);
    free(brief);
    free(named);
}

/* An idle link may slow down or narrow, so the best reading under any load counts. */
static double best_reading(const health_subject *gpu, const char *key, bool *saw_copies) {
    double best = NAN;
    for (size_t i = 0; i < gpu->record->result_count; i++) {
        const result *each = gpu->record->results[i];
        if (!result_is_on(each, gpu->id))
            continue;
        best = fmax(best, props_real(each->sensors, key));
        *saw_copies = *saw_copies || (likeness_is_host_link(each) && each->status == RESULT_OK);
    }
    return best;
}

static void judge_trained_link(const health_subject *gpu) {
    const cause_text *narrow = cause_describe(CAUSE_NARROW_LINK);
    const cause_text *slow = cause_describe(CAUSE_SLOW_LINK);
    bool saw_copies = false;
    double width = best_reading(gpu, KEY_PCIE_WIDTH, &saw_copies);
    double generation = best_reading(gpu, KEY_PCIE_GEN, &saw_copies);
    pcie_link slot = evidence_slot_link(gpu->entry);
    bool may_be_as_built = evidence_wired_narrow(gpu->entry, width);
    char *narrowed = xformat("has a %s: x%.0f of x%.0f", narrow->words, width, slot.width);
    char *slowed =
        xformat("has a %s: Gen%.0f of Gen%.0f", slow->words, generation, slot.generation);
    if (width < slot.width && !evidence_narrow_by_design(gpu->record, gpu->entry, width))
        health_report(gpu, may_be_as_built ? VERDICT_WARN : VERDICT_FAIL, narrow->name, narrowed,
                      narrow->remedy, "%s: x%.0f of x%.0f", narrow->words, width, slot.width);
    if (saw_copies && generation < slot.generation)
        health_report(gpu, VERDICT_WARN, slow->name, slowed, slow->remedy, "%s: Gen%.0f of Gen%.0f",
                      slow->words, generation, slot.generation);
    free(slowed);
    free(narrowed);
}

/* Caps a PCIe generation at the fastest that a CPU's port has. */
static double generation_of_any_cpu(double generation) {
    return generation > FASTEST_CPU_GENERATION ? FASTEST_CPU_GENERATION : generation;
}

static void judge_slot(const health_subject *gpu) {
    pcie_link slot = evidence_slot_link(gpu->entry), slowest = evidence_slowest_link(gpu->entry);
    double card_width = fmax(slot.width, props_real(gpu->entry, KEY_PCIE_CARD_WIDTH));
    double card_generation = fmax(slot.generation, props_real(gpu->entry, KEY_PCIE_CARD_GEN));
    bool is_narrow = slot.width < card_width && !evidence_wired_narrow(gpu->entry, slot.width);
    if (is_narrow || slot.generation < generation_of_any_cpu(card_generation))
        health_report(gpu, VERDICT_WARN, "slow_slot", "is in a slot that is slower than the card",
                      "move the card, or check the slot in the firmware",
                      "slot slower than the card: Gen%.0f x%.0f for Gen%.0f x%.0f", slot.generation,
                      slot.width, card_generation, card_width);
    if (slowest.gbs < evidence_pcie_link(generation_of_any_cpu(slot.generation), slot.width).gbs)
        health_report(gpu, VERDICT_WARN, "slow_slot",
                      "is behind a PCIe uplink that is slower than its slot",
                      "check the firmware, unless it is built so",
                      "switch's uplink slower than the slot: Gen%.0f x%.0f for Gen%.0f x%.0f",
                      slowest.generation, slowest.width, slot.generation, slot.width);
}

static void judge_replays(const health_subject *gpu) {
    const cause_text *errors = cause_describe(CAUSE_LINK_ERRORS);
    double replays = evidence_excess_replays(gpu->health);
    if (replays > 0)
        health_report(gpu, VERDICT_WARN, errors->name, "had PCIe replays during the run",
                      errors->remedy, "%s in the run: %.0f", errors->words, replays);
}

void health_judge_links(const health_subject *gpu) {
    if (evidence_on_pcie(gpu->entry)) {
        judge_trained_link(gpu);
        judge_slot(gpu);
        judge_replays(gpu);
    }
    judge_nvlinks(gpu);
    judge_fabric(gpu);
}
