#include "judge/fleet/straggler.h"

#include "base/alloc.h"
#include "base/stats.h"
#include "judge/thresholds.h"

#include <math.h>
#include <stdlib.h>

const json_t *straggler_find(const json_t *ranks) {
    const json_t *slowest = json_array_get(ranks, 0);
    for (size_t i = 1; i < json_array_size(ranks); i++) {
        const json_t *each = json_array_get(ranks, i);
        if (props_real(each, KEY_COMPUTE_SECONDS) > props_real(slowest, KEY_COMPUTE_SECONDS))
            slowest = each;
    }
    return slowest;
}

bool straggler_has_clear_lead(const json_t *ranks, const json_t *slowest, int64_t samples) {
    double next = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++)
        if (json_array_get(ranks, i) != slowest)
            next = fmax(next, props_real(json_array_get(ranks, i), KEY_COMPUTE_SECONDS));
    double lead = props_real(slowest, KEY_LEAST_COMPUTE_SECONDS) - next;
    double iteration =
        props_real(slowest, KEY_COMPUTE_SECONDS) + props_real(slowest, KEY_COMMUNICATION_SECONDS);
    double shortest = props_is(slowest, KEY_DEVICE, "cpu") ? STRAGGLER_CPU_WARN_SECONDS
                                                           : STRAGGLER_GPU_WARN_SECONDS;
    return samples >= STRAGGLER_LEAST_SAMPLES && !props_bool(slowest, KEY_CROWDED) &&
           props_real(slowest, KEY_COMPUTE_SECONDS) >= shortest &&
           100 * lead >= STRAGGLER_LEAD_PERCENT * iteration;
}

/* On a GPU, a slice of odd length can get a far slower kernel than its neighbour's, and so can a
 * rank that had to leave an algorithm out. */
static bool are_alike(const json_t *one, const json_t *other) {
    int64_t k = props_int(one, KEY_K, 0), other_k = props_int(other, KEY_K, 0);
    return props_is(one, KEY_MODEL, props_text(other, KEY_MODEL)) &&
           props_bool(one, KEY_LEFT_OUT_ALGORITHM) == props_bool(other, KEY_LEFT_OUT_ALGORITHM) &&
           (k == other_k || props_is(one, KEY_DEVICE, "cpu") ||
            (k % ALIGNED_K == 0 && other_k % ALIGNED_K == 0));
}

/* Returns the median speed of the other comparable ranks, as the length of K that they multiply in
 * a second. It is NaN if there are none. */
static double usual_speed(const json_t *ranks, const json_t *own) {
    double *speeds = xcalloc(json_array_size(ranks), sizeof *speeds);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *other = json_array_get(ranks, i);
        if (other != own && are_alike(own, other))
            speeds[count++] = props_real(other, KEY_K) / props_real(other, KEY_COMPUTE_SECONDS);
    }
    double median = stats_median(speeds, count);
    free(speeds);
    return median;
}

/* CPU shards share caches and memory with whatever else runs, so they never fail. */
static verdict verdict_on(const json_t *rank, double percent_under) {
    double seconds = props_real(rank, KEY_COMPUTE_SECONDS);
    if (props_is(rank, KEY_DEVICE, "cpu"))
        return percent_under >= STRAGGLER_FAIL_PERCENT && seconds >= STRAGGLER_CPU_WARN_SECONDS &&
                       !props_bool(rank, KEY_CROWDED)
                   ? VERDICT_WARN
                   : VERDICT_PASS;
    if (percent_under >= STRAGGLER_FAIL_PERCENT && seconds >= STRAGGLER_GPU_FAIL_SECONDS)
        return VERDICT_FAIL;
    return percent_under >= STRAGGLER_WARN_PERCENT && seconds >= STRAGGLER_GPU_WARN_SECONDS
               ? VERDICT_WARN
               : VERDICT_PASS;
}

verdict straggler_judge(const json_t *ranks, const json_t *rank, int64_t samples,
                        double *percent_under) {
    double usual_seconds = props_real(rank, KEY_K) / usual_speed(ranks, rank);
    *percent_under = 100 * (1 - usual_seconds / props_real(rank, KEY_COMPUTE_SECONDS));
    if (samples < STRAGGLER_LEAST_SAMPLES)
        return VERDICT_PASS;
    /* The verdict uses the low end of the confidence interval of the rank's time, so that noise
     * does not fail it. */
    return verdict_on(rank,
                      100 * (1 - usual_seconds / props_real(rank, KEY_LEAST_COMPUTE_SECONDS)));
}
