#include "judge/node/hardware.h"

#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "judge/node/health/rules.h"

static health_subject subject_of(run *record, size_t index) {
    const json_t *entry = json_array_get(record->devices, index);
    const char *id = props_text(entry, KEY_ID);
    return (health_subject){
        .record = record, .id = id, .entry = entry, .health = evidence_health(record, id)};
}

static void judge_what_can_happen_in_mid_run(health_subject gpu) {
    gpu.logs = true;
    health_judge_driver(&gpu);
    health_judge_memory(&gpu);
    health_judge_throttling(&gpu);
}

void hardware_judge_so_far(run *draft) {
    for (size_t i = 0; i < json_array_size(draft->devices); i++) {
        health_subject gpu = subject_of(draft, i);
        gpu.is_so_far = true;
        if (gpu.id)
            judge_what_can_happen_in_mid_run(gpu);
    }
}

void hardware_judge(run *record) {
    const char *unavailable = NULL;
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        health_subject gpu = subject_of(record, i);
        if (!gpu.id)
            continue;
        judge_what_can_happen_in_mid_run(gpu);
        health_judge_links(&gpu);
        health_judge_setup(&gpu);
        /* A GPU that is lost or needs a reset has failed already, so the queries that it cannot
         * answer are not listed. */
        if (props_bool(gpu.health, KEY_LOST) || props_bool(gpu.health, KEY_NEEDS_RESET))
            continue;
        if (props_text(gpu.health, KEY_UNAVAILABLE))
            unavailable = unavailable ? unavailable : props_text(gpu.health, KEY_UNAVAILABLE);
        else if (gpu.health)
            health_judge_coverage(&gpu);
    }
    if (!unavailable)
        return;
    finding *added = run_add_finding(record, VERDICT_WARN, "config", NULL,
                                     "sensors and health are unchecked: %s", unavailable);
    props_set_text(added->details, KEY_CAUSE, HARDWARE_UNREAD);
}

void hardware_warn_of_throttling(run *record) {
    for (size_t i = 0; i < record->result_count; i++)
        if (props_is(likeness_device(record, record->results[i]), KEY_KIND, "gpu"))
            health_warn_of_throttling(record->results[i]);
}
