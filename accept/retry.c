#include "accept/retry.h"

#include "base/alloc.h"
#include "judge/node/algorithm.h"
#include "measure/sampler.h"
#include "thread/watchdog.h"

#include <math.h>
#include <stdlib.h>

#define LONGEST_SECOND_ATTEMPT 30.0 /* timed seconds, so that a burn is not repeated in full */

typedef enum attempts { ONCE, DUE_AGAIN, TWICE } attempts;

typedef struct measured_case {
    const bench_case *spec;
    result *recorded; /* the run owns it */
    attempts attempts;
} measured_case;

typedef struct measured_group {
    measured_case *cases;
    size_t count;
} measured_group;

typedef struct measuring {
    measure_context *context;
    const criteria *rules;
    measured_group *groups; /* those of the plan that have been measured so far */
    size_t group_count;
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

static void replace_result(run *record, measured_case *measured, result *second) {
    json_t *kept = describe_attempt(measured->recorded);
    props_set_bool(kept, KEY_TOO_SLOW, measured->attempts == DUE_AGAIN);
    props_set(second->details, KEY_FIRST_ATTEMPT, kept);
    keep_warnings(second, measured->recorded);
    result_label(second, "second attempt");
    run_replace_result(record, measured->recorded, second);
    measured->recorded = second;
}

static void add_later_attempt(result *first, result *second) {
    if (!json_object_get(first->details, KEY_LATER_ATTEMPTS))
        props_set(first->details, KEY_LATER_ATTEMPTS, json_array());
    list_add(json_object_get(first->details, KEY_LATER_ATTEMPTS), describe_attempt(second));
    result_destroy(second);
}

/* A case that was not slow itself keeps its first result, unless it has now gone wrong. */
static void take_second(run *record, measured_case *measured, result *second) {
    bool was_too_slow = measured->attempts == DUE_AGAIN;
    bool broke = second->status == RESULT_ERROR && watchdog_check() == STATUS_OK;
    if (was_too_slow || broke || second->status == RESULT_WRONG)
        replace_result(record, measured, second);
    else
        add_later_attempt(measured->recorded, second);
    if (was_too_slow)
        measured->attempts = TWICE;
}

/* The whole group is loaded again, since the node's power or cooling may be what falls short. Cases
 * that gave no rate are left out. The run keeps the first results until the second ones exist. */
static void measure_again(const measuring *self, const measured_group *group) {
    measured_case **repeated = xcalloc(group->count, sizeof *repeated);
    plan again = {0};
    for (size_t i = 0; i < group->count; i++) {
        if (group->cases[i].recorded->status != RESULT_OK)
            continue;
        repeated[again.count] = &group->cases[i];
        bench_case *spec = plan_add_copy(&again, group->cases[i].spec);
        spec->sampling.min_seconds = fmin(spec->sampling.min_seconds, LONGEST_SECOND_ATTEMPT);
    }
    plan_join(&again, 0);
    result **seconds = again.count ? measure_group(self->context, &again, 0) : NULL;
    algorithm_judge(self->context->record, seconds, again.count);
    for (size_t i = 0; i < again.count; i++)
        take_second(self->context->record, repeated[i], seconds[i]);
    free(seconds);
    plan_clear(&again);
    free(repeated);
}

/* Marks the cases that are too slow and have had only one attempt. False if there is none. */
static bool mark_slow(const measuring *self) {
    bool any = false;
    for (size_t i = 0; i < self->group_count; i++)
        for (size_t j = 0; j < self->groups[i].count; j++) {
            measured_case *each = &self->groups[i].cases[j];
            if (each->attempts == ONCE &&
                speed_fails(self->context->record, each->recorded, self->rules)) {
                each->attempts = DUE_AGAIN;
                any = true;
            }
        }
    return any;
}

static bool is_due_again(const measured_group *group) {
    for (size_t i = 0; i < group->count; i++)
        if (group->cases[i].attempts == DUE_AGAIN)
            return true;
    return false;
}

/* It goes round until nothing is marked, because a second attempt moves the siblings' median, which
 * may make another result too slow. */
static void confirm_slow(const measuring *self) {
    while (mark_slow(self))
        for (size_t i = 0; i < self->group_count; i++)
            if (is_due_again(&self->groups[i]))
                measure_again(self, &self->groups[i]);
}

static void measure_next_group(measuring *self, const plan *cases) {
    case_group group = plan_group(cases, self->group_count);
    result **results = measure_group(self->context, cases, self->group_count);
    measured_case *measured = xcalloc(group.count, sizeof *measured);
    for (size_t i = 0; i < group.count; i++) {
        run_add_result(self->context->record, results[i]);
        measured[i] = (measured_case){group.cases[i], results[i], ONCE};
    }
    self->groups[self->group_count++] = (measured_group){measured, group.count};
    free(results);
}

static bool next_group_is_sustained(const measuring *self, const plan *cases) {
    return sampler_is_sustained(&plan_group(cases, self->group_count).cases[0]->sampling);
}

/* A stage is a series of groups that are all short or all sustained. Its slow results are confirmed
 * before the next stage starts, so that short cases are repeated while the devices are still
 * cool. */
static void measure_stage(measuring *self, const plan *cases) {
    run *record = self->context->record;
    size_t earlier = record->result_count;
    bool sustained = next_group_is_sustained(self, cases);
    while (self->group_count < cases->group_count &&
           next_group_is_sustained(self, cases) == sustained)
        measure_next_group(self, cases);
    algorithm_judge(record, record->results + earlier, record->result_count - earlier);
    confirm_slow(self);
}

status accept_measure_with_retries(measure_context *context, const plan *cases,
                                   const criteria *rules) {
    status outcome = plan_check_size(cases);
    measuring self = {context, rules, xcalloc(cases->group_count, sizeof *self.groups), 0};
    while (outcome == STATUS_OK && self.group_count < cases->group_count)
        measure_stage(&self, cases);
    for (size_t i = 0; i < self.group_count; i++)
        free(self.groups[i].cases);
    free(self.groups);
    return outcome;
}
