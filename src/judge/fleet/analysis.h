/* What is computed for each result of a run before the fleet is locked. */
#pragma once

#include "judge/node/cause.h"
#include "judge/node/expectation.h"

typedef struct analysis {
    uint64_t test;
    char *likeness, *group; /* Both are NULL if the result has no rate. */
    char *digests;          /* This is NULL if the result has none that can be compared. */
    uint64_t recipe;
    expectation expected;
    verdict by_model;
    cause cause;
    bool may_differ;  /* as in fleet_sample */
    bool is_doubtful; /* Some rate of its device is above the peak. */
} analysis;

analysis analysis_of(const run *record, const result *measured);
void analysis_clear(analysis *self);
