/* What is computed for each result of a run before the fleet is locked. */
#pragma once

#include "judge/node/cause.h"
#include "judge/node/expectation.h"

/* These are what the statistics need to know of a result, beside its rate. */
typedef struct sample_facts {
    double clock_mhz;
    double expected;   /* the model's figure, or NaN if there is none */
    const char *basis; /* where `expected` comes from */
    /* This is the bus bandwidth if `expected` is for an all-reduce, and otherwise NaN. */
    double all_reduce_gbs;
    verdict by_model;
    cause cause; /* the cause to report if it turns out to be slow */
    /* If true, the machine's wiring or the algorithm may explain a lower rate, so the comparison
     * with its group can only warn. */
    bool may_differ;
} sample_facts;

typedef struct analysis {
    char *likeness, *group; /* Both are NULL if the result has no rate. */
    char *digests;          /* This is NULL if the result has none that can be compared. */
    uint64_t recipe;
    expectation expected;
    sample_facts facts; /* The fleet sets its `basis` to a copy of that of `expected`. */
    bool is_doubtful;   /* Some rate of its device is above the peak. */
} analysis;

analysis analysis_of(const run *record, const result *measured);
void analysis_clear(analysis *self);
/* Returns a new object that describes the result's group: {model, benchmark, params, engine, path,
 * unit, power_limit_w, case}. */
json_t *analysis_describe_group(const run *record, const result *measured);
