/* Judges the error counters of a GPU's memory. */
#include "judge/node/health/rules.h"

#include "judge/node/evidence.h"
#include "judge/node/hardware.h"
#include "judge/thresholds.h"

#define REMEDY_RETURN "return the card"

static void judge_uncorrected(const health_subject *gpu) {
    double in_run = evidence_rise(gpu->health, KEY_ECC_UNCORRECTED);
    double total = evidence_highest(gpu->health, KEY_ECC_UNCORRECTED);
    if (in_run > 0)
        health_report(gpu, VERDICT_FAIL, "ecc", "had uncorrected ECC errors during the run",
                      REMEDY_RESET, "uncorrected ECC errors in the run: %.0f", in_run)
            ->count = in_run;
    else if (total > 0)
        health_report(gpu, VERDICT_WARN, "ecc", "had uncorrected ECC errors before the run",
                      REMEDY_RESET, "uncorrected ECC errors before the run: %.0f", total);
}

static void judge_corrected(const health_subject *gpu) {
    double in_run = evidence_rise(gpu->health, KEY_ECC_CORRECTED);
    double total = evidence_highest(gpu->health, KEY_ECC_CORRECTED);
    if (in_run >= MOST_CORRECTED_IN_A_RUN)
        health_report(gpu, VERDICT_FAIL, "ecc", "had corrected ECC errors during the run",
                      REMEDY_RESET, "corrected ECC errors in the run: %.0f", in_run)
            ->count = in_run;
    else if (total >= MOST_CORRECTED)
        health_report(gpu, VERDICT_FAIL, "ecc", "has had too many corrected ECC errors",
                      REMEDY_RESET, "corrected ECC errors since the driver was loaded: %.0f",
                      total);
    else if (in_run > 0)
        health_report(gpu, VERDICT_WARN, "ecc", "had corrected ECC errors during the run",
                      "no data was lost; watch whether the count keeps rising",
                      "corrected ECC errors in the run: %.0f", in_run)
            ->count = in_run;
}

static void judge_remapping(const health_subject *gpu) {
    const json_t *health = gpu->health;
    double in_run = evidence_rise(health, KEY_REMAPPED_CORRECTED) +
                    evidence_rise(health, KEY_REMAPPED_UNCORRECTED);
    double total = evidence_highest(health, KEY_REMAPPED_UNCORRECTED);
    if (evidence_highest(health, KEY_REMAP_FAILED) > 0)
        health_report(gpu, VERDICT_FAIL, "remap", "failed to remap a bad memory row", REMEDY_RETURN,
                      "row remapping has failed");
    else if (evidence_highest(health, KEY_REMAP_PENDING) > 0)
        health_report(gpu, VERDICT_FAIL, "remap", "needs a reset to remap a bad memory row",
                      "the bad row stays in use until the GPU is reset",
                      "a row remapping is pending");
    else if (total > ROWS_OF_ONE_BANK)
        health_report(gpu, total >= MOST_REMAPPED_ROWS ? VERDICT_FAIL : VERDICT_WARN, "remap",
                      "has remapped many bad memory rows",
                      "its memory is wearing out; ask the vendor whether to return the card",
                      "memory rows remapped for uncorrectable errors: %.0f", total);
    else if (in_run > 0)
        health_report(gpu, VERDICT_WARN, "remap", "remapped bad memory rows during the run",
                      REMEDY_RESET, "memory rows remapped in the run: %.0f", in_run);
}

static void judge_retirement(const health_subject *gpu) {
    double in_run = evidence_rise(gpu->health, KEY_RETIRED_PAGES);
    double total = evidence_highest(gpu->health, KEY_RETIRED_PAGES);
    if (total >= MOST_RETIRED_PAGES)
        health_report(gpu, VERDICT_FAIL, "retired_pages", "has retired too many bad memory pages",
                      REMEDY_RETURN, "retired memory pages: %.0f", total);
    else if (evidence_highest(gpu->health, KEY_RETIREMENT_PENDING) > 0)
        health_report(
            gpu, VERDICT_FAIL, "retired_pages", "needs a reset to retire a bad memory page",
            "the bad page stays in use until the GPU is reset", "a page retirement is pending");
    else if (in_run > 0)
        health_report(gpu, VERDICT_WARN, "retired_pages", "retired bad memory pages during the run",
                      REMEDY_RESET, "memory pages retired in the run: %.0f", in_run);
}

void health_judge_memory(const health_subject *gpu) {
    const gpu_model *known = evidence_spec(gpu->entry).model;
    if (known && known->has_ecc && evidence_highest(gpu->health, KEY_ECC_ENABLED) == 0)
        health_report(gpu, VERDICT_WARN, HARDWARE_ECC_OFF, "has ECC turned off",
                      "turn it on with nvidia-smi -e 1 and a reset, unless it is off on purpose",
                      "ECC is off, so memory errors are neither corrected nor counted");
    judge_uncorrected(gpu);
    judge_corrected(gpu);
    judge_remapping(gpu);
    judge_retirement(gpu);
    /* The driver sets this flag at the threshold of NVIDIA's field diagnostic (nvml.h). */
    if (evidence_highest(gpu->health, KEY_SRAM_THRESHOLD_EXCEEDED) > 0)
        health_report(gpu, VERDICT_FAIL, "sram", "has had too many uncorrectable SRAM errors",
                      REMEDY_RETURN, "uncorrectable SRAM errors are over NVIDIA's threshold");
}
