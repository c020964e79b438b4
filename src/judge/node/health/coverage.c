/* Warns when some of a GPU's health could not be read, since a fault there would go unseen. */
#include "judge/node/health/rules.h"

#include "judge/node/evidence.h"
#include "judge/node/hardware.h"

#include <math.h>
#include <stdlib.h>

#define FIRST_TO_REMAP_ROWS 80 /* Ampere is the first architecture to remap rows (nvml.h). */

static bool lacks_throttle_sample(const health_subject *gpu) {
    for (size_t i = 0; i < gpu->record->result_count; i++) {
        const result *each = gpu->record->results[i];
        if (result_is_on(each, gpu->id) && each->status == RESULT_OK &&
            !evidence_knows_throttle(each))
            return true;
    }
    return false;
}

static bool lacks(const health_subject *gpu, const char *counter) {
    return isnan(evidence_rise(gpu->health, counter));
}

/* Lists the missing counters that a whole card of a listed model is known to have. The driver does
 * not give them to a MIG slice. */
static void add_counters_of_model(const health_subject *gpu, json_t *unread) {
    gpu_spec spec = evidence_spec(gpu->entry);
    if (!spec.model || model_is_slice(props_text(gpu->entry, KEY_NAME)))
        return;
    bool counts_errors = spec.model->has_ecc && evidence_highest(gpu->health, KEY_ECC_ENABLED) != 0;
    if (counts_errors && lacks(gpu, KEY_ECC_UNCORRECTED))
        list_add_once(unread, "ECC counters");
    if (counts_errors && spec.capability >= FIRST_TO_REMAP_ROWS && lacks(gpu, KEY_REMAP_FAILED))
        list_add_once(unread, "remapped rows");
    if (counts_errors && spec.capability < FIRST_TO_REMAP_ROWS &&
        lacks(gpu, KEY_RETIREMENT_PENDING))
        list_add_once(unread, "retired pages");
    if (spec.model->wiring >= NVLINK_MESH && evidence_count_alike(gpu->record, gpu->entry) > 1 &&
        lacks(gpu, KEY_NVLINKS_UP))
        list_add_once(unread, "NVLink states");
}

void health_judge_coverage(const health_subject *gpu) {
    json_t *unread = json_array();
    if (lacks_throttle_sample(gpu))
        list_add_once(unread, "throttle reasons");
    if (!json_is_array(json_object_get(gpu->health, KEY_XIDS)))
        list_add_once(unread, "Xid events");
    add_counters_of_model(gpu, unread);
    const json_t *failed = json_object_get(gpu->health, KEY_UNREAD);
    for (size_t i = 0; i < json_array_size(failed); i++)
        if (json_is_string(json_array_get(failed, i)))
            list_add_once(unread, json_string_value(json_array_get(failed, i)));
    char *names = list_join(unread, ", ");
    if (names)
        health_report(gpu, VERDICT_WARN, HARDWARE_UNREAD, "could not report all of its health",
                      "a fault there would go unseen; see whether nvidia-smi -q can read them",
                      "health was not read: %s", names);
    free(names);
    json_decref(unread);
}
