#include "judge/conclusion.h"

#include "base/alloc.h"
#include "judge/node/hardware.h"
#include "record/hosts.h"
#include "record/verdict.h"
#include "thread/stop.h"

static void set_verdict(run *record, bool measures) {
    record->verdict = verdict_of(record, measures && !run_is_dry(record));
}

void conclusion_add_error(run *record, bool measures, status error) {
    bool wrong = error == STATUS_WRONG;
    finding *added = run_add_finding(record, wrong ? VERDICT_WRONG : VERDICT_INCOMPLETE,
                                     wrong ? "wrong" : "missing", NULL, "%s", error_text());
    /* A host that only reads files, or only reports for a job, must not be listed among the hosts
     * to exclude. */
    if ((!measures && json_array_size(record->devices) == 0) || run_spans_hosts(record))
        xreplace(&added->host, NULL);
    set_verdict(record, measures);
}

status conclusion_reach(run *record, bool measures, status outcome) {
    if (measures && !json_object_get(record->details, KEY_HEALTH))
        hardware_warn_of_throttling(record);
    if (outcome == STATUS_OK && stop_signal())
        outcome = fail(STATUS_STOPPED, "stopped by signal %d", stop_signal());
    if (outcome == STATUS_OK)
        set_verdict(record, measures);
    else
        conclusion_add_error(record, measures, outcome);
    return outcome;
}

int conclusion_exit_code(const run *record, const run_list *loaded, bool delivered) {
    if (stop_signal())
        return 128 + stop_signal();
    verdict worst = record->verdict;
    if (!delivered && worst < VERDICT_INCOMPLETE)
        worst = VERDICT_INCOMPLETE;
    for (size_t i = 0; i < loaded->count; i++)
        if (loaded->items[i]->verdict > worst)
            worst = loaded->items[i]->verdict;
    return verdict_exit_code(worst);
}
