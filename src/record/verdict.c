#include "record/verdict.h"

static verdict verdict_of_result(const result *measured) {
    switch (measured->status) {
    case RESULT_OK:
        return json_array_size(measured->warnings) ? VERDICT_WARN : VERDICT_PASS;
    case RESULT_SKIPPED:
        return VERDICT_PASS;
    case RESULT_WRONG:
        return VERDICT_WRONG;
    default:
        return VERDICT_INCOMPLETE;
    }
}

static verdict worse(verdict a, verdict b) {
    return a > b ? a : b;
}

verdict verdict_of(const run *record, bool must_measure) {
    verdict outcome = VERDICT_PASS;
    bool measured = false;
    for (size_t i = 0; i < record->result_count; i++) {
        outcome = worse(outcome, verdict_of_result(record->results[i]));
        measured = measured || record->results[i]->status == RESULT_OK;
    }
    for (size_t i = 0; i < record->finding_count; i++)
        outcome = worse(outcome, record->findings[i]->verdict);
    return must_measure && !measured ? worse(outcome, VERDICT_INCOMPLETE) : outcome;
}

int verdict_exit_code(verdict outcome) {
    static const int codes[] = {[VERDICT_FAIL] = 1, [VERDICT_WRONG] = 3, [VERDICT_INCOMPLETE] = 4};
    return codes[outcome];
}
