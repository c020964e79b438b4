#include "judge/node/nvlinks.h"

#include "judge/node/evidence.h"

#include <math.h>

static double links_up(const run *record, const char *id) {
    return props_real(json_object_get(evidence_health(record, id), KEY_AFTER), KEY_NVLINKS_UP);
}

static double most_on_a_sibling(const run *record, const json_t *entry) {
    double most = NAN;
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const json_t *other = json_array_get(record->devices, i);
        if (evidence_same_model(entry, other))
            most = fmax(most, links_up(record, props_text(other, KEY_ID)));
    }
    return most;
}

/* A link that is down fails a GPU, as in DCGM's health watch, unless it may lead to a GPU that this
 * machine was not given: four healthy V100s of a board of eight show 4, 4, 5 and 5 links
 * (github.com/tensorflow/benchmarks/issues/274). */
static verdict verdict_on_missing_links(const run *record, const json_t *entry,
                                        const gpu_model *known, double up) {
    size_t present = evidence_count_alike(record, entry);
    if (present >= (size_t)known->board_gpus)
        return VERDICT_FAIL;
    if (known->wiring == NVLINK_MESH)
        return up == 0 && present > 1 ? VERDICT_WARN : VERDICT_PASS;
    if (up == 0 && present == 1)
        return evidence_in_guest(entry) ? VERDICT_PASS : VERDICT_WARN;
    return evidence_in_guest(entry) ? VERDICT_WARN : VERDICT_FAIL;
}

/* Bridges are optional, and leave some links unused: a healthy bridged H100 PCIe has 12 of 18 up
 * (github.com/Azure/azurehpc-health-checks/issues/162). So such cards are compared only with their
 * siblings. */
nvlink_state nvlinks_assess(const run *record, const char *device_id) {
    const json_t *entry = run_device(record, device_id);
    const json_t *health = evidence_health(record, device_id);
    const gpu_model *known = evidence_spec(entry).model;
    nvlink_wiring wiring = known ? known->wiring : NVLINK_OPTIONAL;
    double up = links_up(record, device_id), most = most_on_a_sibling(record, entry);
    double reported = evidence_highest(health, KEY_NVLINKS);
    if (evidence_rise(health, KEY_NVLINKS_UP) < 0)
        return (nvlink_state){VERDICT_FAIL, up, evidence_highest(health, KEY_NVLINKS_UP),
                              "the run began with"};
    if (up < most && wiring != NVLINK_MESH)
        return (nvlink_state){wiring == NVLINK_UNIFORM ? VERDICT_FAIL : VERDICT_WARN, up, most,
                              "a sibling has"};
    /* Only a GPU in a mesh can be behind a sibling at this point. The V100s cited above lack at
     * most 2 links of 6, so a GPU with fewer than half as many as a sibling has lost some. */
    if (2 * up < most)
        return (nvlink_state){evidence_in_guest(entry) ? VERDICT_WARN : VERDICT_FAIL, up, most,
                              "a sibling has"};
    /* No capture of a GPU that reports no links at all was found, so a whole board of them only
     * warns. */
    if (known && known->nvlinks && reported == 0 &&
        evidence_count_alike(record, entry) >= (size_t)known->board_gpus)
        return (nvlink_state){VERDICT_WARN, 0, known->nvlinks, "its model has"};
    if (known && wiring >= NVLINK_MESH && reported > 0) {
        double expected = known->nvlinks ? known->nvlinks : reported;
        if (up < expected)
            return (nvlink_state){verdict_on_missing_links(record, entry, known, up), up, expected,
                                  "its model has"};
    }
    return (nvlink_state){VERDICT_PASS, up, up, NULL};
}
