#include "sharding/summary.h"

#include "base/alloc.h"
#include "fabric/job/blame.h"
#include "judge/fleet/straggler.h"
#include "judge/node/algorithm.h"

#include <math.h>

#define KEY_WAIT_SECONDS "wait_seconds"

/* `least` is the low end of the median's confidence interval. */
static double median_of(const samples *taken, double *least) {
    result times = {0};
    samples_summarise(taken, &times);
    if (least)
        *least = times.seconds.low;
    return times.seconds.median;
}

json_t *summary_of_shard(const shard *source) {
    const rank_slot *own = &source->slot;
    device *target = source->device;
    json_t *summary = rank_status_describe(own->statuses, own->rank);
    double least;
    props_set_int(summary, KEY_K, (int64_t)source->product.problem.k_count);
    props_set_real(summary, KEY_COMPUTE_SECONDS, median_of(&source->compute, &least));
    props_set_real(summary, KEY_WAIT_SECONDS, median_of(&source->wait, NULL));
    props_set_real(summary, KEY_COMMUNICATION_SECONDS, median_of(&source->communication, NULL));
    props_set_real(summary, KEY_LEAST_COMPUTE_SECONDS, least);
    props_set_text(summary, KEY_NAME, rank_status_name(own->statuses, own->rank).text);
    props_set_text(summary, KEY_MODEL, target->name);
    props_set_text(summary, KEY_UUID, *target->uuid ? target->uuid : NULL);
    props_set_text(summary, KEY_LIBRARY, source->notes->library);
    props_set_bool(summary, KEY_LEFT_OUT_ALGORITHM, algorithm_was_left_out(source->notes));
    props_set_bool(summary, KEY_OLD_BLAS_KERNEL,
                   props_bool(source->notes->details, KEY_OLD_BLAS_KERNEL));
    props_set_bool(summary, KEY_CROWDED, source->crowded);
    props_set(summary, KEY_WARNINGS, json_deep_copy(source->notes->warnings));
    /* A CPU's peak is left out, because it would be measured while other ranks run on that CPU. */
    if (target->kind != DEVICE_CPU)
        props_set_real(summary, KEY_PEAK, workload_peak(&source->product, source->notes));
    return summary;
}

static json_t *row_of(const json_t *rank, const char *const *keys) {
    json_t *row = blame_identity(rank);
    for (; *keys; keys++)
        props_set(row, *keys, json_deep_copy(json_object_get(rank, *keys)));
    return row;
}

static void write_tables(const json_t *ranks, const gemm_problem *whole, result *into) {
    static const char *const times[] = {KEY_K, KEY_COMPUTE_SECONDS, KEY_WAIT_SECONDS,
                                        KEY_COMMUNICATION_SECONDS, NULL};
    static const char *const identity[] = {KEY_MODEL, KEY_UUID, KEY_LIBRARY, NULL};
    json_t *table = json_array(), *devices = json_array();
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        json_t *row = row_of(rank, times);
        double work = gemm_work(whole) * props_real(rank, KEY_K) / (double)whole->k;
        props_set_real(row, "compute_gflops",
                       result_rate(work, props_real(rank, KEY_COMPUTE_SECONDS)));
        list_add(table, row);
        list_add(devices, row_of(rank, identity));
    }
    props_set(into->tables, KEY_RANKS, table);
    props_set(into->details, KEY_RANK_DEVICES, devices);
}

/* A warning that rank 0 has too is in the result already. */
static void write_warnings(const json_t *ranks, result *into) {
    json_t *seen = json_array();
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i), *lines = json_object_get(rank, KEY_WARNINGS);
        for (size_t j = 0; j < json_array_size(lines); j++) {
            const char *line = json_string_value(json_array_get(lines, j));
            size_t known = json_array_size(seen);
            list_add_once(seen, line);
            if (i > 0 && json_array_size(seen) > known)
                result_warn(into, "%s: %s", props_text(rank, KEY_NAME), line);
        }
        if (props_bool(rank, KEY_OLD_BLAS_KERNEL))
            props_set_bool(into->details, KEY_OLD_BLAS_KERNEL, true);
        if (props_bool(rank, KEY_CROWDED))
            result_label(into, "more threads than cores");
    }
    json_decref(seen);
}

/* No bandwidth is given for overlapped panels: only the end of their communication is timed, so the
 * figure would be inflated. Nor is one given for a single rank, which moves no data. */
static void write_bandwidths(const shard_config *config, double seconds, result *into) {
    double bytes = shard_message_bytes(config), ranks = config->shards;
    double rate = config->panels == 1 && ranks > 1 ? result_rate(bytes, seconds) : NAN;
    props_set_real(into->details, KEY_MESSAGE_BYTES, bytes);
    result_set_metric(into, KEY_ALGORITHM_BANDWIDTH, rate, UNIT_GBS);
    result_set_metric(into, KEY_BUS_BANDWIDTH, rate * 2 * (ranks - 1) / ranks, UNIT_GBS);
}

static void blame_stragglers(const json_t *ranks, result *into) {
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        const json_t *rank = json_array_get(ranks, i);
        double percent_under;
        verdict outcome = straggler_judge(ranks, rank, into->samples, &percent_under);
        if (outcome != VERDICT_PASS)
            blame_list(into, blame_create(
                                 rank, outcome, "slow",
                                 "shard: %s multiplies %s at a rate %.0f%% under the other ranks'",
                                 props_text(rank, KEY_NAME), props_text(into->params, KEY_DTYPE),
                                 percent_under));
    }
}

void summary_write(const json_t *ranks, const shard_config *config, result *into) {
    const json_t *slowest = straggler_find(ranks);
    double communication = props_real(slowest, KEY_COMMUNICATION_SECONDS);
    write_tables(ranks, &config->whole, into);
    write_warnings(ranks, into);
    result_set_metric(into, "compute", props_real(slowest, KEY_COMPUTE_SECONDS), "s");
    result_set_metric(into, "communication", communication, "s");
    write_bandwidths(config, communication, into);
    into->peak = 0;
    for (size_t i = 0; i < json_array_size(ranks); i++)
        into->peak += props_real(json_array_get(ranks, i), KEY_PEAK);
    if (config->shards == 1)
        return;
    bool stands_out = straggler_has_clear_lead(ranks, slowest, into->samples);
    props_set(into->details, "straggler", stands_out ? blame_identity(slowest) : json_null());
    if (stands_out)
        result_label(into, "straggler: %s", props_text(slowest, KEY_NAME));
    if (config->panels == 1) /* overlapped sums take time from the products */
        blame_stragglers(ranks, into);
}

void summary_compare(result *into, double alone_gflops) {
    double speedup = into->rate.median / alone_gflops;
    props_set_real(into->details, "unsharded_gflops", alone_gflops);
    result_set_metric(into, "speedup", speedup, "");
    result_set_metric(into, "scaling_efficiency",
                      100 * speedup / props_real(into->params, KEY_SHARDS), "%");
}
