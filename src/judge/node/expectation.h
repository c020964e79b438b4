/* An expectation is a rate that a result is compared with, and the rates under which the result
 * warns and fails. references/ has the functions that find one. */
#pragma once

#include "record/run.h"

#include <math.h>

typedef struct expectation {
    /* The rate is in the result's unit, or in GB/s for an all-reduce. It is NaN if there is
     * none. */
    double rate;
    double warn_below, fail_below;
    double clock_mhz; /* The rate is reached at this clock. It is NaN if that is unknown. */
    char basis[160];  /* This says where the rate comes from, such as "the median of 7 siblings". */
    /* If true, it judges a sharded product's bus bandwidth instead of its rate. */
    bool is_of_all_reduce;
    /* If true, the model is not listed, and the rate is the least that its architecture gives. */
    bool is_floor;
} expectation;

#define EXPECTATION_NONE \
    ((expectation){.rate = NAN, .warn_below = NAN, .fail_below = NAN, .clock_mhz = NAN})

/* `warn` and `fail` are shares of `rate`. */
expectation expectation_make(double rate, double warn, double fail, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* These two return the figure of a result that the expectation judges, and its unit. */
double expectation_measured(const expectation *self, const result *measured);
const char *expectation_unit(const expectation *self, const result *measured);
/* Returns pass, warn or fail. It is a pass if there is no expectation or no rate. */
verdict expectation_verdict(const expectation *self, double rate);
/* Does the same for the figure that expectation_measured returns. */
verdict expectation_judge(const expectation *self, const result *measured);

/* Returns the side of the smallest square f32 product that is judged on that many CPU threads. */
int64_t expectation_cpu_size(int64_t threads);
