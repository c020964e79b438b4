#include "accept/criteria.h"

#include "base/alloc.h"
#include "device/inventory.h"
#include "judge/node/summary.h"
#include "thread/watchdog.h"

#include <stdlib.h>

status acceptance_criteria_read(const check_request *asked, acceptance_criteria *self) {
    status outcome = acceptance_criteria_load(asked->limits_path, asked->baseline_path, self);
    if (outcome != STATUS_OK)
        return outcome;
    acceptance_criteria_add_limit(self, "--min-gflops", asked->min_gflops, UNIT_GFLOPS);
    acceptance_criteria_add_limit(self, "--min-gbs", asked->min_gbs, UNIT_GBS);
    self->rules.skip_model = asked->ignore_model;
    self->rules.skip_siblings = asked->ignore_siblings;
    self->rules.warn_unjudged = true;
    return STATUS_OK;
}

static status count_gpus(void *count) {
    const device_list *gpus = NULL;
    status outcome = inventory_gpus(&gpus);
    for (size_t i = 0; outcome == STATUS_OK && i < gpus->count; i++)
        *(int64_t *)count += !gpus->items[i]->fault;
    return outcome;
}

/* A clause that names a variable that is set and may hide GPUs, for the caller to free, or NULL. */
static char *mention_hiding_variable(void) {
    for (vendor_id each = FIRST_GPU_VENDOR; each < VENDOR_COUNT; each++)
        if (getenv(vendors[each].hiding_variable))
            return xformat(", and %s is set", vendors[each].hiding_variable);
    return NULL;
}

status acceptance_criteria_count_gpus(run *record, int64_t expected) {
    static int64_t found; /* a thread that is left behind may still write it */
    status outcome = watchdog_call("the driver", "starting", count_gpus, &found);
    if (outcome != STATUS_OK || found == expected)
        return outcome;
    bool fewer = found < expected;
    char *hidden = mention_hiding_variable();
    char *counts = xformat("found %lld GPU%s, expected %lld", (long long)found,
                           found == 1 ? "" : "s", (long long)expected);
    finding *added =
        run_add_finding(record, fewer ? VERDICT_FAIL : VERDICT_WARN, fewer ? "missing" : "config",
                        NULL, "%s; the PCI bus shows %d%s", counts, inventory_gpus_on_bus(),
                        hidden  ? hidden
                        : fewer ? "; see lspci and dmesg"
                                : "");
    free(hidden);
    summary_set_brief(added, "%s", counts);
    free(counts);
    return STATUS_OK;
}
