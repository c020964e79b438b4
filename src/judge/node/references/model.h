/* Declares the rules behind expectation_by_model. `gpu` is the entry of the measured device. */
#pragma once

#include "judge/node/expectation.h"
#include "judge/thresholds.h"

expectation expectation_of_gpu_product(const json_t *gpu, const result *measured);
expectation expectation_of_cpu_f32(const result *measured);
expectation expectation_of_transfer(const run *record, const json_t *gpu, const result *measured);
expectation expectation_of_all_reduce(const run *record, const json_t *gpu, const result *measured);

static inline double fail_share(model_figure figure) {
    return figure.is_weak ? WEAK_FAIL_SHARE : MODEL_FAIL_SHARE;
}

/* Tells whether `work` takes long enough to judge at `rate`, which is in 10^9 a second. */
static inline bool lasts_long_enough(double work, double rate) {
    return work / (rate * 1e9) >= SHORTEST_SECONDS;
}
