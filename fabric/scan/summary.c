#include "fabric/scan/summary.h"

#include "base/alloc.h"
#include "base/units.h"
#include "fabric/scan/results.h"
#include "judge/node/summary.h"

#include <math.h>
#include <stdlib.h>

/* A pass means less if the pairs were held only against one another, so the line says which. */
static char *describe_pass(const run *record) {
    double least = NAN, tier = NAN;
    bool has_references = true;
    for (size_t i = 0; i < record->result_count; i++) {
        const result *each = record->results[i];
        if (!props_is(each->params, KEY_SCOPE, SCOPE_PAIRS))
            continue;
        least = fmin(least, result_metric(each, KEY_USUAL));
        tier = fmin(tier, result_metric(each, KEY_SLOWER_TIER));
        has_references &= json_array_size(json_object_get(each->details, KEY_REFERENCES)) > 0;
    }
    if (!isnan(tier))
        return xformat("pass: %zu hosts in two tiers, at %s and %s GB/s, which meets the reference",
                       json_array_size(json_object_get(record->details, KEY_JOB_HOSTS)),
                       format_number(least).text, format_number(tier).text);
    return xformat(
        "pass: %zu hosts alike at %s GB/s%s",
        json_array_size(json_object_get(record->details, KEY_JOB_HOSTS)), format_number(least).text,
        has_references ? ", which meets the reference" : "; no reference says if that is normal");
}

void scan_summarize(run *record) {
    free(record->summary);
    record->summary = NULL;
    if (!run_is_dry(record))
        record->summary =
            record->verdict == VERDICT_PASS ? describe_pass(record) : summary_of(record);
}
