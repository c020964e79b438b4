#include "report/layout/tally.h"

#include "base/alloc.h"
#include "base/text.h"
#include "device/vendor.h"
#include "judge/likeness.h"
#include "report/layout/faults.h"

#include <stdlib.h>
#include <string.h>

static const char *const other_words[] = {[RESULT_OK] = "not verified",
                                          [RESULT_SKIPPED] = "skipped",
                                          [RESULT_ERROR] = "not measured",
                                          [RESULT_WRONG] = "wrong"};

static void append_count(char **text, size_t count, const char *words) {
    char *part = count ? xformat("%zu %s", count, words) : NULL;
    text_append(text, ", ", part);
    free(part);
}

/* A GPU is not to blame for a slow copy whose other end may be at fault. */
static bool blames_device(const run *record, const finding *found) {
    if (!fault_blames_card(found))
        return false;
    bool is_of_link = false;
    for (size_t i = 0; found->verdict == VERDICT_FAIL && i < record->result_count; i++) {
        const result *item = record->results[i];
        if (likeness_route(item) != ROUTE_PEER || !result_is_on(item, found->device))
            continue;
        char *title = likeness_title(item);
        is_of_link |= props_is(found->details, KEY_CASE, title);
        free(title);
    }
    return !is_of_link;
}

static bool is_faulty(const run *record, const char *id) {
    for (size_t i = 0; i < record->finding_count; i++) {
        const finding *found = record->findings[i];
        if (found->device && strcmp(found->device, id) == 0 && blames_device(record, found))
            return true;
    }
    return false;
}

/* Returns NULL if no GPU is to blame. */
static char *count_faulty_gpus(const run *record) {
    size_t gpus = 0, faulty = 0;
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const char *id = props_text(json_array_get(record->devices, i), KEY_ID);
        gpus += vendor_is_gpu_id(id);
        faulty += vendor_is_gpu_id(id) && is_faulty(record, id);
    }
    if (!faulty)
        return NULL;
    return gpus == 1
               ? xstrdup("the GPU is faulty")
               : xformat("%zu of %zu GPUs %s faulty", faulty, gpus, faulty == 1 ? "is" : "are");
}

char *tally_of(const run *const *runs, size_t count) {
    size_t all = 0, verified = 0, mended = 0, others[COUNT_OF(other_words)] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < runs[i]->result_count; j++, all++) {
            const result *item = runs[i]->results[j];
            if (item->status != RESULT_OK || !item->verified)
                others[item->status]++;
            else if (json_object_get(item->details, KEY_WRONG_ALGORITHM))
                mended++;
            else
                verified++;
        }
    char *counts = NULL;
    if (all && verified == all)
        counts = all == 1   ? xstrdup("the answer was correct")
                 : all == 2 ? xstrdup("both answers were correct")
                            : xformat("all %zu answers were correct", all);
    else
        append_count(&counts, verified,
                     verified == 1 ? "answer was correct" : "answers were correct");
    append_count(&counts, mended, "correct only after a wrong algorithm was dropped");
    for (size_t i = 0; i < COUNT_OF(other_words); i++)
        append_count(&counts, others[i], other_words[i]);
    bool judges_node = count == 1 && json_object_get(runs[0]->details, KEY_HEALTH);
    char *text = judges_node ? count_faulty_gpus(runs[0]) : NULL;
    text_append(&text, "; ", counts);
    free(counts);
    return text;
}
