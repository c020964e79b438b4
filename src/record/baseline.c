#include "record/baseline.h"

#include "base/alloc.h"
#include "record/decode.h"
#include "record/load.h"
#include "record/save.h"

#include <stdlib.h>

/* Every draft of the run writes the kept baseline again. */
enum { MOST_KEPT_RESULTS = 5000 };

static status prefer_kept(const char *path, run_list *runs) {
    if (runs->count != 1)
        return STATUS_OK;
    json_t *kept = json_incref(json_object_get(runs->items[0]->details, KEY_KEPT_BASELINE));
    status outcome = STATUS_OK;
    (void)json_object_del(runs->items[0]->details, KEY_KEPT_BASELINE); /* It may be absent. */
    if (kept && runs->items[0]->verdict > VERDICT_WARN) {
        run_list_clear(runs);
        outcome = decode_document(kept, runs);
    }
    json_decref(kept);
    return outcome == STATUS_OK
               ? outcome
               : fail(outcome, "%.400s: the baseline that it kept: %s", path, error_text());
}

status baseline_load(const char *path, run_list *runs) {
    status outcome = load_file(path, runs);
    if (outcome == STATUS_OK)
        outcome = prefer_kept(path, runs);
    if (outcome != STATUS_OK)
        return outcome;
    for (size_t i = 0; i < runs->count; i++)
        for (size_t j = 0; j < runs->items[i]->result_count; j++)
            if (runs->items[i]->results[j]->rate.median > 0)
                return STATUS_OK;
    return fail(STATUS_USAGE, "%.400s: no result in it has a rate, so it cannot be a baseline",
                path);
}

status baseline_keep(const run_list *runs, run *record) {
    size_t results = 0;
    for (size_t i = 0; i < runs->count; i++)
        results += runs->items[i]->result_count;
    if (runs->count > 1 && results > MOST_KEPT_RESULTS)
        return fail(STATUS_USAGE,
                    "--save would replace the baseline, whose %zu runs are too much to keep inside "
                    "the new file (the limit is %d results); save to another file",
                    runs->count, MOST_KEPT_RESULTS);
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    require_zero(out == NULL, "open_memstream");
    status outcome = save_runs(out, (const run *const *)runs->items, runs->count);
    require_zero(fclose(out), "fclose");
    if (outcome == STATUS_OK)
        props_set(record->details, KEY_KEPT_BASELINE, json_loadb(text, length, 0, NULL));
    free(text);
    return outcome;
}
