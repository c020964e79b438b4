/* The search of one case on one device: what its probes may cost, and the cases that it asks for.
 */
#pragma once

#include "gemm/search/strategy.h"
#include "measure/plan.h"

typedef struct search_lane {
    const bench_case *model; /* gives all but the shape and the algorithm */
    search *strategy;
    double seconds; /* for the whole search */
    int probes;
    double best_gflops;
    double verify_seconds_an_element; /* learnt from the first probe */
    double most_elements;
    bool decided;
    bool failed; /* by an error that has been reported; it has no winner */
} search_lane;

search_lane search_lane_of(const bench_case *model, double seconds);
void search_lane_clear(search_lane *self);

/* Adds its next probe to the plan, or returns NULL once it has decided. */
bench_case *search_lane_add_probe(search_lane *self, double progress, plan *probes);
void search_lane_learn(search_lane *self, const result *probe);
/* After at least one probe has been added. */
bench_case *search_lane_add_winner(const search_lane *self, plan *winners);

/* How long the device idles before the winner is measured. */
double search_lane_rest_seconds(const search_lane *self);
/* Generous estimates of the next probe, and of resting and then measuring the winner. */
double search_lane_probe_seconds(const search_lane *self);
double search_lane_final_seconds(const search_lane *self);
