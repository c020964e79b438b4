/* The search of one case on one device: what its probes may cost, and the cases that it asks
 * for. */
#pragma once

#include "gemm/search/strategy.h"
#include "measure/plan.h"

typedef struct device_search {
    const bench_case *base_case; /* probes differ from it in shape and algorithm */
    search *strategy;
    double seconds; /* for the whole search */
    int probes;
    double best_gflops;
    double verify_seconds_per_element; /* learnt from the first probe */
    double most_elements;              /* of any shape so far, which bounds the last verification */
    bool decided;                      /* it wants no more probes */
    bool failed; /* a probe ended in an error or a wrong result, so there is no winner */
} device_search;

device_search device_search_of(const bench_case *base_case, double seconds);
void device_search_clear(device_search *self);

/* Adds its next probe to the plan, unless it has decided. `progress` is the share of its time that
 * has passed. */
void device_search_add_probe(device_search *self, double progress, plan *probes);
void device_search_learn(device_search *self, const result *probe);
/* Adds the best candidate as an ordinary gemm case. At least one probe must have been added. */
void device_search_add_winner(const device_search *self, plan *winners);

/* How long the device idles before the winner is measured. */
double device_search_rest_seconds(const device_search *self);
/* Generous estimates of the next probe, and of resting and then measuring the winner. */
double device_search_probe_seconds(const device_search *self);
double device_search_final_seconds(const device_search *self);
