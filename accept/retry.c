#include "accept/retry.h"

#include "accept/plan.h"
#include "base/alloc.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_SECOND_ATTEMPT 30.0 /* timed seconds: a burn is not run in full again */

typedef enum attempts { ONCE, DUE_AGAIN, TWICE } attempts;

typedef struct measuring {
    session *session;
    const plan *cases;
    attempts *of_case;
} measuring;

static json_t *describe_attempt(const result *attempt) {
    json_t *kept = json_object();
    props_set_real(kept, KEY_RATE, attempt->rate.median);
    props_set(kept, KEY_SENSORS, json_incref(attempt->sensors));
    props_set(kept, KEY_METRICS, json_incref(attempt->metrics));
    props_set(kept, KEY_SERIES, json_incref(attempt->series));
    props_set(kept, KEY_DETAILS, json_incref(attempt->details));
    return kept;
}

static void keep_warnings(result *kept, const result *dropped) {
    for (size_t i = 0; i < json_array_size(dropped->warnings); i++)
        list_add_once(kept->warnings, json_string_value(json_array_get(dropped->warnings, i)));
}

static void replace_result(run *record, size_t index, result *second, bool was_too_slow) {
    json_t *kept = describe_attempt(record->results[index]);
    props_set_bool(kept, KEY_TOO_SLOW, was_too_slow);
    props_set(second->details, KEY_FIRST_ATTEMPT, kept);
    keep_warnings(second, record->results[index]);
    result_label(second, "second attempt");
    result_destroy(record->results[index]);
    record->results[index] = second;
}

static void add_later_attempt(result *first, result *second) {
    if (!json_object_get(first->details, KEY_LATER_ATTEMPTS))
        props_set(first->details, KEY_LATER_ATTEMPTS, json_array());
    list_add(json_object_get(first->details, KEY_LATER_ATTEMPTS), describe_attempt(second));
    result_destroy(second);
}

/* A case that only kept the slow one company keeps its first result, unless it now went wrong. */
static void take_second(const measuring *self, size_t index, result *second) {
    run *record = self->session->record;
    bool was_too_slow = self->of_case[index] == DUE_AGAIN;
    bool broke = second->status == RESULT_ERROR && watchdog_check() == STATUS_OK;
    if (was_too_slow || broke || second->status == RESULT_WRONG)
        replace_result(record, index, second, was_too_slow);
    else
        add_later_attempt(record->results[index], second);
    if (was_too_slow)
        self->of_case[index] = TWICE;
}

/* All that were measured together are loaded again, since the node's power or cooling may be what
 * falls short. Those that gave no rate are left out. */
static status measure_group_again(const measuring *self, size_t first, size_t end) {
    run *record = self->session->record;
    plan again = {0};
    for (size_t i = first; i < end; i++) {
        if (record->results[i]->status != RESULT_OK)
            continue;
        bench_case *spec = accept_case_repeat(&again, self->cases->cases[i]);
        spec->joins_previous = again.count > 1;
        spec->sampling.min_seconds = fmin(spec->sampling.min_seconds, LONGEST_SECOND_ATTEMPT);
    }
    size_t count = record->result_count, next = count;
    status outcome = session_measure(self->session, &again);
    for (size_t i = first; outcome == STATUS_OK && i < end; i++)
        if (record->results[i]->status == RESULT_OK)
            take_second(self, i, record->results[next++]);
    record->result_count = count;
    return outcome;
}

static bool mark_slow(const measuring *self, const criteria *rules) {
    const run *record = self->session->record;
    bool any = false;
    for (size_t i = 0; i < record->result_count; i++)
        if (self->of_case[i] == ONCE && speed_fails(record, record->results[i], rules)) {
            self->of_case[i] = DUE_AGAIN;
            any = true;
        }
    return any;
}

/* A second attempt moves the siblings' median, which may leave another result short. */
static status confirm_slow(const measuring *self, const criteria *rules) {
    size_t count = self->session->record->result_count;
    status outcome = STATUS_OK;
    while (outcome == STATUS_OK && mark_slow(self, rules))
        for (size_t first = 0, end; outcome == STATUS_OK && first < count; first = end) {
            bool due = self->of_case[first] == DUE_AGAIN;
            for (end = first + 1; end < count && self->cases->cases[end]->joins_previous; end++)
                due = due || self->of_case[end] == DUE_AGAIN;
            if (due)
                outcome = measure_group_again(self, first, end);
        }
    return outcome;
}

/* The short cases are confirmed before the long ones have heated the devices. */
status accept_measure(session *self, const plan *cases, const criteria *rules) {
    measuring state = {self, cases, xcalloc(cases->count + 1, sizeof(attempts))};
    status outcome = STATUS_OK;
    for (size_t next = 0; outcome == STATUS_OK && next < cases->count;) {
        plan stage = {0};
        bool settles = accept_case_settles(cases->cases[next]);
        while (next < cases->count && accept_case_settles(cases->cases[next]) == settles)
            accept_case_repeat(&stage, cases->cases[next++]);
        outcome = session_measure(self, &stage);
        if (outcome == STATUS_OK)
            outcome = confirm_slow(&state, rules);
    }
    free(state.of_case);
    return outcome;
}
