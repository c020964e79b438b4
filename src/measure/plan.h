/* A plan is a list of groups, which are measured one after another. The cases of one group are
 * measured at the same time. */
#pragma once

#include "measure/benchmark.h"

/* It points into a plan, and is valid until that plan changes. */
typedef struct case_group {
    bench_case *const *cases;
    size_t count;
} case_group;

/* It owns its cases. A zeroed plan is empty. */
typedef struct plan {
    bench_case **cases; /* of all the groups, in order */
    size_t count;
    size_t *group_starts; /* the index of each group's first case */
    size_t group_count;
    void **kept; /* the copies that plan_keep has made */
    size_t kept_count;
} plan;

/* Appends a case in a group of its own. It is CASE_ASKED and has the benchmark's sampling, until
 * the caller changes that. Copies `params`, and shares `settings`; either may be NULL. */
bench_case *plan_add(plan *self, const benchmark *kind, device *target, const json_t *params,
                     json_t *settings);
/* Appends a copy of a case, in a group of its own. The copy shares the original's `context`, so the
 * original's plan must outlive it. */
bench_case *plan_add_copy(plan *self, const bench_case *original);
/* Gives the case a copy of the settings that it shares, and returns it to be changed. */
json_t *plan_own_settings(bench_case *spec);
/* Returns a copy of the bytes that lasts as long as the plan's cases, to serve as a `context`. */
void *plan_keep(plan *self, const void *data, size_t bytes);
/* Makes one group of all the cases that were added since `count` was `first`. */
void plan_join(plan *self, size_t first);
case_group plan_group(const plan *self, size_t index);
/* Gives a usage error if there are more than MAX_CASES. A planner may stop adding past that. */
MUST_CHECK status plan_check_size(const plan *self);
/* Empties the plan. Once a worker has been left behind, the cases are not freed, since it may still
 * be reading one. */
void plan_clear(plan *self);
