/* Judges the throttle reasons that the sensors saw while a device was measured. */
#include "judge/node/health/rules.h"

#include "base/alloc.h"
#include "judge/node/cause.h"
#include "judge/node/evidence.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

/* The worst comes first. The hardware reasons are those that DCGM's diagnostic fails a GPU for. */
static const struct reason {
    throttle bit;
    cause meaning;
    bool is_fault;
    unsigned implied_by; /* A mask of the reasons that, once reported, hide this one. */
} reasons[] = {
    {THROTTLE_POWER_BRAKE, CAUSE_POWER_BRAKE, true, 0},
    {THROTTLE_HW_THERMAL, CAUSE_HEAT, true, 0},
    {THROTTLE_HW_SLOWDOWN, CAUSE_HW_SLOWDOWN, true,
     1U << THROTTLE_POWER_BRAKE | 1U << THROTTLE_HW_THERMAL},
    {THROTTLE_SW_THERMAL, CAUSE_HEAT, false, 1U << THROTTLE_HW_THERMAL},
};

typedef struct throttle_counts {
    double samples, of[THROTTLE_COUNT];
} throttle_counts;

static void count_attempts(throttle_counts *self, const result *measured) {
    json_t *summaries = json_array(), *sensors;
    size_t position;
    evidence_gather_sensors(measured, summaries);
    json_array_foreach (summaries, position, sensors) {
        self->samples += fmax(0, props_real(sensors, KEY_SAMPLES));
        for (throttle bit = 0; bit < THROTTLE_COUNT; bit++)
            self->of[bit] += evidence_throttle_samples(sensors, bit);
    }
    json_decref(summaries);
}

/* Returns a description for the caller to free, or NULL if the reason is not worth reporting.
 * `reported` collects the reasons that have been described, as bits. */
static char *describe(const throttle_counts *seen, const struct reason *why, unsigned *reported) {
    double count = seen->of[why->bit];
    if (count == 0 || (count == 1 && seen->samples > 1) || (*reported & why->implied_by))
        return NULL;
    *reported |= 1U << why->bit;
    return xformat("throttled by %s%s in %.0f of %.0f samples", cause_describe(why->meaning)->words,
                   why->bit == THROTTLE_HW_THERMAL ? " (hardware thermal slowdown)" : "", count,
                   seen->samples);
}

void health_judge_throttling(const health_subject *gpu) {
    throttle_counts seen = {0};
    for (size_t i = 0; i < gpu->record->result_count; i++) {
        const result *each = gpu->record->results[i];
        if (result_is_on(each, gpu->id))
            count_attempts(&seen, each);
    }
    unsigned reported = 0;
    for (const struct reason *why = reasons; why < reasons + COUNT_OF(reasons); why++) {
        double count = seen.of[why->bit];
        /* The share of the samples means little before the end, so only the count is judged. */
        char *words = gpu->is_so_far && count < THROTTLE_FAULT_SAMPLES
                          ? NULL
                          : describe(&seen, why, &reported);
        if (!words)
            continue;
        bool lasting = count >= THROTTLE_FAULT_SAMPLES ||
                       (count > 1 && count >= THROTTLE_FAULT_SHARE * seen.samples);
        /* A CPU under full load may touch its thermal limit by design. */
        bool fails = why->is_fault && lasting && !props_is(gpu->entry, KEY_KIND, "cpu");
        const cause_text *text = cause_describe(why->meaning);
        char *brief = xformat("is throttled %s", cause_because(why->meaning));
        health_report(gpu, fails ? VERDICT_FAIL : VERDICT_WARN, text->name, brief, text->remedy,
                      "%s", words);
        free(brief);
        free(words);
    }
}

void health_warn_of_throttling(result *measured) {
    throttle_counts seen = {0};
    count_attempts(&seen, measured);
    unsigned reported = 0;
    for (const struct reason *why = reasons; why < reasons + COUNT_OF(reasons); why++) {
        char *words = describe(&seen, why, &reported);
        if (words)
            result_warn(measured, "%s; %s", words, cause_describe(why->meaning)->remedy);
        free(words);
    }
}
