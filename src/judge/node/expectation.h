/* The rate that a result should reach, going by its device's model alone. */
#pragma once

#include "record/run.h"

#include <math.h>

/* A rate to hold a result against. */
typedef struct expectation {
    double rate; /* in the result's unit, or in GB/s for an all-reduce; NaN if there is none */
    double warn_below, fail_below;
    double clock_mhz;      /* at which that rate is reached; NaN if unknown */
    char basis[160];       /* "68% of the H100 SXM's peak", "the median of 7 siblings" */
    bool is_of_all_reduce; /* it judges a sharded product's bus bandwidth instead of its rate */
    bool is_floor;         /* the model is not listed, so this is only its architecture's least */
} expectation;

#define EXPECTATION_NONE \
    ((expectation){.rate = NAN, .warn_below = NAN, .fail_below = NAN, .clock_mhz = NAN})

/* `warn` and `fail` are shares of `rate`. */
expectation expectation_make(double rate, double warn, double fail, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* A share of the device's peak or of what its link carries, or the figure for a whole board, where
 * the case is large enough to reach it. */
expectation expectation_of(const run *record, const result *measured);
/* Whether a listed model's result depends on how its machine is built, so that it is no gap if the
 * model has no figure for it: a copy between GPUs, an all-reduce, or a host link that is not PCIe.
 */
bool expectation_depends_on_machine(const run *record, const result *measured);
/* The figure of a result that the expectation judges, and its unit. */
double expectation_measured(const expectation *self, const result *measured);
const char *expectation_unit(const expectation *self, const result *measured);
/* Pass, warn or fail. No expectation, or no rate, is a pass. */
verdict expectation_verdict(const expectation *self, double rate);
/* The same for the figure of a result that the expectation judges. */
verdict expectation_judge(const expectation *self, const result *measured);

/* The least edge of a square f32 product that is judged on that many CPU threads. */
int64_t expectation_cpu_size(int64_t threads);
