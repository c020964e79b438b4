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
    /* This is the deviation of the rate, as a share of it, that the result's own samples show. It
     * is 0 if they show none. */
    float noise;
    float power_limit_w; /* NaN if it is unknown */
    verdict by_model;
    cause cause; /* the cause to report if it turns out to be slow */
    /* If true, the machine's wiring or the algorithm may explain a lower rate, so the comparison
     * with its group can only warn. */
    bool may_differ;
    bool is_doubtful; /* Some rate of its device is above the peak, so it is no reference. */
} sample_facts;

#define GROUP_DEMAND "demand_key" /* see likeness_demand_key */
#define GROUP_KIND "device_kind"  /* It is equal for the devices that could run the same cases. */

typedef struct analysis {
    /* Both are NULL if the result has no rate. Runs of a device with the same likeness repeat one
     * another. The group also holds what a fault can change, until groups_join has run. */
    char *likeness, *group;
    char *digests; /* This is NULL if the result has none that can be compared. */
    uint64_t recipe;
    expectation expected;
    sample_facts facts; /* The fleet sets its `basis` to a copy of that of `expected`. */
} analysis;

analysis analysis_of(const run *record, const result *measured);
void analysis_clear(analysis *self);
/* Returns a new object that describes the result's group: {model, benchmark, params, engine, path,
 * unit, case}, and the texts that GROUP_DEMAND and GROUP_KIND name. */
json_t *analysis_describe_group(const run *record, const result *measured);
/* Returns the cause to report for a rate that is the share `lost` under one that was reached with a
 * power limit of `usual_watts`. */
cause analysis_cause(const sample_facts *facts, double lost, double usual_watts);
