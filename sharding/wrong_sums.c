#include "sharding/wrong_sums.h"

#include "fabric/job/blame.h"

status faults_conclude_checks(const json_t *of_sums, const json_t *of_partials, int ranks,
                              result *into) {
    int sums, partials;
    const json_t *sum = faults_worst(of_sums, &sums),
                 *partial = faults_worst(of_partials, &partials);
    if (partial && fault_status(partial) == STATUS_WRONG)
        return faults_blame_worst(of_partials, " computed a wrong partial product", into);
    if (!sum || fault_status(sum) != STATUS_WRONG)
        return faults_conclude(sum ? of_sums : of_partials, ranks, into);
    if (sums < ranks || ranks == 1)
        return faults_blame_worst(of_sums, " holds a wrong sum", into);
    props_set(into->details, KEY_CULPRIT, blame_identity(NULL));
    return fail(STATUS_WRONG,
                "the sum is wrong on every rank, but no partial product was when computed again, "
                "so the fault is in the all-reduce or does not repeat: %s",
                props_text(sum, KEY_ERROR));
}

status faults_conclude_unexplained(const json_t *of_sums, result *into) {
    int count;
    const json_t *sum = faults_worst(of_sums, &count);
    props_set(into->details, KEY_CULPRIT, blame_identity(NULL));
    return fail(fault_status(sum), "%s; the search for the rank at fault was cut short: %s",
                props_text(sum, KEY_ERROR), error_text());
}
