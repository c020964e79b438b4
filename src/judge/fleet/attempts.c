#include "judge/fleet/attempts.h"

#include "judge/fleet/machines.h"
#include "judge/fleet/order.h"

static int test_order(const void *left, const void *right) {
    const fleet_attempt *one = left, *other = right;
    return first_nonzero(by_address(one->subject, other->subject),
                         ORDER_OF(one->task.test, other->task.test));
}

static int attempt_order(const void *left, const void *right, void *all) {
    const fleet_attempt *one = left, *other = right;
    int order = test_order(left, right);
    if (order)
        return order;
    const fleet_run *first = &((fleet *)all)->runs[one->run],
                    *second = &((fleet *)all)->runs[other->run];
    order = ORDER_OF(second->started, first->started);
    return order ? order : fleet_name_order(first->file, second->file);
}

static const char *shortfall_of(const fleet_task *given, const fleet_task *asked) {
    if (asked->engine && asked->engine != given->engine)
        return "used another engine";
    return effort_shortfall(&given->effort, &asked->effort);
}

/* Tells whether `newer` meets every demand that `older` does. */
static bool covers(const fleet *self, const fleet_attempt *newer, const fleet_attempt *older) {
    const fleet_run *first = &self->runs[newer->run], *second = &self->runs[older->run];
    return !shortfall_of(&newer->task, &older->task) &&
           (!older->is_by_name || (first->host == second->host &&
                                   first->machine == second->machine && first->cpu == second->cpu));
}

/* An attempt is held against only this many newer ones. That bounds the work, and any that are kept
 * needlessly change no answer. */
enum { MOST_COMPARED = 16 };

void attempts_prepare(fleet *self) {
    fleet_attempt *attempts = self->attempts;
    if (self->attempt_count > 1)
        qsort_r(attempts, self->attempt_count, sizeof *attempts, attempt_order, self);
    size_t kept = 0;
    for (size_t i = 0, first = 0; i < self->attempt_count; i++) {
        if (kept && test_order(&attempts[first], &attempts[i]) != 0)
            first = kept;
        bool is_covered = false;
        for (size_t j = kept; j > first && kept - j < MOST_COMPARED && !is_covered; j--)
            is_covered = covers(self, &attempts[j - 1], &attempts[i]);
        if (!is_covered)
            attempts[kept++] = attempts[i];
    }
    self->attempt_count = kept;
}

answer attempts_find(const fleet *self, const fleet_place *place, const char *subject,
                     const fleet_task *task) {
    fleet_attempt key = {.subject = subject, .task.test = task->test};
    answer found = {0};
    for (size_t at = lower_bound(&key, self->attempts, self->attempt_count, sizeof key, test_order);
         at < self->attempt_count && test_order(&self->attempts[at], &key) == 0 &&
         fleet_is_later(self, self->attempts[at].run, place->run);
         at++) {
        const fleet_attempt *each = &self->attempts[at];
        const char *shortfall =
            each->is_by_name && !machines_are_same(self, place->host, each->run, place->run)
                ? ATTEMPTS_OTHER_MACHINE
                : shortfall_of(&each->task, task);
        if (!shortfall)
            return (answer){each, NULL};
        found.shortfall = found.shortfall ? found.shortfall : shortfall;
        /* With no card and no name of its own, nothing can tie this run to any of the others. */
        if (each->is_by_name && !self->runs[place->run].machine &&
            !machines_name_is_enough(self, place->host))
            break;
    }
    return found;
}
