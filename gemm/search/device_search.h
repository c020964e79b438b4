/* The search of one case on one device: what its probes may cost, and the cases that it asks for.
 */
#pragma once

#include "gemm/search/strategy.h"
#include "measure/plan.h"

typedef struct device_search {
    const bench_case *model; /* gives all but the shape and the algorithm */
    search *strategy;
    double seconds; /* for the whole search */
    int probes;
    double best_gflops;
    double verify_seconds_an_element; /* learnt from the first probe */
    double most_elements;
    bool decided;
    bool failed; /* by an error that has been reported; it has no winner */
} device_search;

device_search device_search_of(const bench_case *model, double seconds);
void device_search_clear(device_search *self);

/* Adds its next probe to the plan, or returns NULL once it has decided. */
bench_case *device_search_add_probe(device_search *self, double progress, plan *probes);
void device_search_learn(device_search *self, const result *probe);
/* After at least one probe has been added. */
bench_case *device_search_add_winner(const device_search *self, plan *winners);

/* How long the device idles before the winner is measured. */
double device_search_rest_seconds(const device_search *self);
/* Generous estimates of the next probe, and of resting and then measuring the winner. */
double device_search_probe_seconds(const device_search *self);
double device_search_final_seconds(const device_search *self);
