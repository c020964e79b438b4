#include "fabric/job/faults.h"

#include "base/alloc.h"
#include "fabric/job/blame.h"
#include "fabric/job/job.h"
#include "record/run.h"

#include <stdlib.h>

status faults_of_task(rank_threads *threads, rank_slot *const *slots, int count, rank_task *task,
                      json_t **faults) {
    status outcome = rank_threads_run_apart(threads, task);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *own = json_array();
    for (int i = 0; i < count; i++) {
        status theirs = rank_threads_outcome(threads, i);
        if (theirs == STATUS_OK)
            continue;
        json_t *fault = rank_status_describe(slots[i]->statuses, slots[i]->rank);
        props_set_text(fault, KEY_NAME, rank_status_name(slots[i]->statuses, slots[i]->rank).text);
        props_set_int(fault, KEY_STATUS, theirs);
        props_set_text(fault, KEY_ERROR, error_text());
        list_add(own, fault);
    }
    return job_concatenate(own, faults);
}

status fault_status(const json_t *fault) {
    return (status)props_int(fault, KEY_STATUS, STATUS_FAILED);
}

static int severity_of(const json_t *fault) {
    status kind = fault_status(fault);
    return kind == STATUS_WRONG ? 2 : kind != STATUS_UNSUPPORTED && kind != STATUS_TOO_LARGE;
}

const json_t *faults_worst(const json_t *faults, int *count) {
    const json_t *worst = NULL;
    *count = 0;
    for (size_t i = 0; i < json_array_size(faults); i++) {
        const json_t *each = json_array_get(faults, i);
        if (!worst || severity_of(each) > severity_of(worst)) {
            worst = each;
            *count = 0;
        }
        *count += severity_of(each) == severity_of(worst);
    }
    return worst;
}

status faults_blame_worst(const json_t *faults, const char *what, result *into) {
    int count;
    const json_t *first = faults_worst(faults, &count);
    bool wrong = fault_status(first) == STATUS_WRONG;
    for (size_t i = 0; i < json_array_size(faults); i++) {
        const json_t *each = json_array_get(faults, i);
        if (wrong && each == first) /* measure_group makes its finding */
            props_set(into->details, KEY_CULPRIT, blame_identity(each));
        else if (severity_of(each) == severity_of(first) && severity_of(each) > 0)
            blame_list(into,
                       blame_create(each, wrong ? VERDICT_WRONG : VERDICT_INCOMPLETE,
                                    wrong ? "wrong" : "missing", "%s%s: %s",
                                    props_text(each, KEY_NAME), what, props_text(each, KEY_ERROR)));
    }
    char *others = count > 1 ? xformat("; %d ranks in all", count) : xstrdup("");
    status outcome = fail(fault_status(first), "%s%s: %s%s", props_text(first, KEY_NAME), what,
                          props_text(first, KEY_ERROR), others);
    free(others);
    return outcome;
}

status faults_conclude(const json_t *faults, int ranks, result *into) {
    const json_t *first = json_array_get(faults, 0);
    if (!first)
        return STATUS_OK;
    int alike = 0;
    for (size_t i = 0; i < json_array_size(faults); i++)
        alike += props_is(json_array_get(faults, i), KEY_ERROR, props_text(first, KEY_ERROR));
    if (alike == ranks)
        return fail(fault_status(first), "%s", props_text(first, KEY_ERROR));
    return faults_blame_worst(faults, "", into);
}
