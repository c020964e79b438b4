/* Takes the samples of a case: the warm-up, the size of a batch, and the decision to stop. */
#pragma once

#include "device/timing.h"
#include "measure/benchmark.h"

#define SUSTAINED_AFTER_SECONDS 10.0

/* Tells whether a case is warmed up for long enough that its rate is a sustained one. */
static inline bool sampler_is_sustained(const sampling *rule) {
    return rule->warmup_seconds >= SUSTAINED_AFTER_SECONDS;
}

/* Returns the least time for which a case keeps its device at work. */
static inline double sampler_least_seconds(const sampling *rule) {
    return rule->warmup_seconds + (rule->iterations ? 0 : rule->min_seconds);
}

/* Samples a case that has been set up, and writes its times, rate and sensors. It starts with the
 * rest of its group, and keeps the device loaded until the last of them has finished. */
MUST_CHECK status sampler_run(trial *self);
/* Times `iterations` of the benchmark's run once. The time does not become a sample. */
MUST_CHECK status sampler_time_batch(trial *subject, timing_clock source, int64_t iterations,
                                     double *seconds);
