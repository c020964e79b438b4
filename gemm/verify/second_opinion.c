#include "gemm/verify/second_opinion.h"

#include "thread/watchdog.h"

#include <string.h>

static status prove_swapped(workload *product) {
    status outcome = product->engine->swap_algorithm(product->plan);
    return outcome == STATUS_OK ? workload_prove(product) : outcome;
}

/* A bug in a library repeats exactly, and does not affect its other algorithms. So this runs the
 * algorithm in use, another one, and the first again. An error that comes and goes, that moves, or
 * that affects the other algorithm too is blamed on the device. */
bool second_opinion_drops_algorithm(workload *product, result *notes) {
    status_keeper first = {0};
    status_keep(&first, workload_prove(product));
    if (first.first != STATUS_WRONG || prove_swapped(product) != STATUS_OK ||
        prove_swapped(product) != STATUS_WRONG || strcmp(first.text, error_text()) != 0)
        return false;
    product->engine->drop_algorithm(product->plan);
    json_t *wrong = json_deep_copy(json_object_get(notes->details, KEY_ALGORITHM));
    props_set_text(wrong, KEY_ERROR, first.text);
    props_set(notes->details, KEY_WRONG_ALGORITHM, wrong);
    return true;
}

status second_opinion(trial *measured, workload *product, status outcome) {
    if (outcome != STATUS_WRONG || !product->engine->swap_algorithm || measured->start_again)
        return outcome;
    status_keeper seen = {0};
    status_keep(&seen, outcome);
    /* The wrong result is published first, so that it is not lost if a further product hangs. */
    result_reject(measured->result, RESULT_WRONG, seen.text);
    trial_publish(measured);
    watchdog_step("trying another algorithm");
    measured->start_again = second_opinion_drops_algorithm(product, measured->result);
    return status_kept(&seen);
}
