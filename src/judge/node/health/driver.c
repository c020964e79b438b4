/* Judges what the driver itself reports about a GPU. */
#include "judge/node/health/rules.h"

#include "base/alloc.h"

#include <stdlib.h>

/* NVIDIA's catalogue asks for a reset or a restart after these Xids (read in the copy that
 * leptonai/gpud carries). For 144 to 150 and 154 it refers to the recovery action, which is judged
 * separately. 13, 31, 43 and 45 are usually a job's fault. */
static const struct {
    json_int_t number;
    const char *meaning;
} fatal_xids[] = {
    {46, "the GPU stopped processing"},
    {48, "double-bit ECC error"},
    {62, "a micro-controller halted"},
    {64, "row remapping failed"},
    {74, "NVLink error"},
    {79, "fallen off the bus"},
    {94, "contained ECC error"},
    {95, "uncontained ECC error"},
    {109, "a context switch timed out"},
    {110, "security fault"},
    {119, "the GSP firmware did not answer"},
    {120, "GSP firmware error"},
    {136, "link training failed"},
    {140, "unrecovered ECC error"},
    {143, "the GPU failed to initialize"},
    {151, "key rotation error"},
    {155, "NVLink software-defined error"},
    {156, "a faulty resource was retired"},
    {158, "fatal timeout"},
};

/* The indices are the values of nvmlDeviceGpuRecoveryAction_t in nvml.h. */
static const char *const recovery_actions[] = {
    [1] = "a reset of the GPU",
    [2] = "a reboot of the node",
    [3] = "a drain of its peer-to-peer traffic",
    [4] = "a drain and a reset of the GPU",
    [5] = "a recovery of its IMEX domain",
    [6] = "a reset of its PCIe bus",
    [7] = "a reboot of the system",
};

static void judge_xid(const health_subject *gpu, long long number) {
    const char *meaning = NULL;
    for (size_t i = 0; i < COUNT_OF(fatal_xids); i++)
        if (fatal_xids[i].number == number)
            meaning = fatal_xids[i].meaning;
    char *brief =
        xformat("reported Xid %lld%s%s", number, meaning ? ": " : "", meaning ? meaning : "");
    finding *added =
        meaning ? health_report(gpu, VERDICT_FAIL, "xid", brief, "keep dmesg; " REMEDY_RESET,
                                "Xid %lld: %s", number, meaning)
                : health_report(gpu, VERDICT_WARN, "xid", brief,
                                "see dmesg, and NVIDIA's catalogue of Xids",
                                "Xid %lld during the run", number);
    xreplace(&added->event, added->message); /* Each Xid is an event of its own. */
    free(brief);
}

static void judge_recovery_action(const health_subject *gpu) {
    int64_t action = props_int(json_object_get(gpu->health, KEY_AFTER), KEY_RECOVERY_ACTION, 0);
    if (action == 0)
        action = props_int(json_object_get(gpu->health, KEY_BEFORE), KEY_RECOVERY_ACTION, 0);
    if (action == 0)
        return;
    bool known = action > 0 && action < (int64_t)COUNT_OF(recovery_actions);
    const char *asked = known ? recovery_actions[action] : "a recovery";
    char *brief = xformat("needs %s, says the driver", asked);
    health_report(gpu, VERDICT_FAIL, "recovery_action", brief,
                  "keep dmesg, drain the node, do as the driver asks, and check again",
                  "the driver asks for %s (recovery action %lld)", asked, (long long)action);
    free(brief);
}

void health_judge_driver(const health_subject *gpu) {
    if (props_bool(gpu->health, KEY_LOST))
        health_report(gpu, VERDICT_FAIL, "lost", "has fallen off the bus",
                      "keep dmesg, power the node off and on, and reseat the card",
                      "lost: it has fallen off the bus");
    const json_t *xids = json_object_get(gpu->health, KEY_XIDS);
    for (size_t i = 0; i < json_array_size(xids); i++)
        judge_xid(gpu, json_integer_value(json_array_get(xids, i)));
    judge_recovery_action(gpu);
    if (props_bool(gpu->health, KEY_NEEDS_RESET))
        health_report(gpu, VERDICT_FAIL, "needs_reset", "needs a reset",
                      "keep dmesg; " REMEDY_RESET, "NVML reports that the GPU needs a reset");
}
