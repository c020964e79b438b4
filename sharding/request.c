#include "sharding/request.h"

#include "fabric/job/agreement.h"
#include "fabric/job/job.h"
#include "gemm/plan.h"
#include "judge/node/algorithm.h"
#include "sharding/baseline.h"
#include "sharding/benchmark.h"

#include <stdlib.h>

enum { DEFAULT_THREAD_SHARDS = 2 };

static const gemm_defaults defaults = {.cpu_shape = {4096, 4096, 4096},
                                       .gpu_shape = {4096, 4096, 4096},
                                       .cpu_dtypes = "f16",
                                       .gpu_dtypes = "f16"};

/* On the CPU, a job of one rank runs one shard, so that it can be compared with larger jobs. */
static int default_shards_alone(const device_list *devices) {
    if (devices->items[0]->kind != DEVICE_CPU)
        return (int)devices->count;
    return launcher_detect().variable ? 1 : DEFAULT_THREAD_SHARDS;
}

/* Decides where the shards of a product run. `count` is the number that the user asked for, or
 * NULL. `launched` is NULL for a process that is alone. */
static status place(const device_list *devices, const placement *launched, const json_t *count,
                    int64_t k, placement *placed) {
    int shards = launched ? launched->shards : default_shards_alone(devices);
    if (count)
        shards = (int)json_integer_value(count);
    if (launched && shards != launched->shards)
        return fail(STATUS_USAGE,
                    "--shards %d, but the launcher started %d ranks, and each is one shard", shards,
                    launched->shards);
    if (shards > k)
        return fail(STATUS_USAGE,
                    "%d shards are more than K = %lld: each needs at least one column "
                    "of A",
                    shards, (long long)k);
    if (!launched)
        return placement_asked(devices, "--shards", shards, placed);
    *placed = *launched;
    return STATUS_OK;
}

static void plan_variants(const measure_context *context, const json_t *panels,
                          const bench_case *problem, const placement *placed, plan *cases) {
    for (size_t i = 0; i < json_array_size(panels); i++) {
        bench_case *added = sharded_plan_placed(cases, placed, problem->params, problem->settings,
                                                (int)json_integer_value(json_array_get(panels, i)));
        added->origin = problem->origin;
        if (added->device->kind == DEVICE_CPU && !context->threads)
            props_set_int(added->params, KEY_THREADS, placed->threads);
    }
}

static status plan_cases(const measure_context *context, const shard_request *asked,
                         const placement *launched, plan *cases) {
    const device_list first = {launched ? launched->devices.items : context->devices.items, 1};
    size_t counts = json_array_size(asked->shards);
    plan problems = {0};
    status outcome =
        gemm_plan(context, &asked->products, &sharded_benchmark, &defaults, &first, &problems);
    for (size_t i = 0; outcome == STATUS_OK && i < problems.count; i++)
        for (size_t j = 0; outcome == STATUS_OK && j < (counts ? counts : 1); j++) {
            const bench_case *problem = problems.cases[i];
            placement placed;
            outcome = place(&context->devices, launched, json_array_get(asked->shards, j),
                            props_int(problem->params, KEY_K, 0), &placed);
            if (outcome == STATUS_OK && json_object_get(problem->params, KEY_BATCH))
                outcome = fail(STATUS_USAGE, "shard splits single products, but a row of --shapes "
                                             "has a batch; delete that row or its column");
            if (outcome == STATUS_OK)
                plan_variants(context, asked->panels, problem, &placed, cases);
            if (outcome == STATUS_OK)
                outcome = plan_check_size(cases);
        }
    plan_clear(&problems);
    return outcome;
}

/* Each case is a group of its own. Its baseline is measured right after it, so that the device is
 * in the same state for both. */
static void measure_cases(measure_context *context, const plan *cases, bool compares) {
    shard_baseline baseline = {0};
    for (size_t i = 0; i < cases->group_count; i++) {
        result **results = measure_group(context, cases, i);
        run_add_result(context->record, results[0]);
        algorithm_judge(context->record, results, 1);
        agreement_check_case(results[0]);
        if (compares)
            shard_baseline_compare(&baseline, context, plan_group(cases, i).cases[0], results[0]);
        free(results);
    }
    shard_baseline_clear(&baseline);
    sharded_add_findings(context->record);
}

/* The ranks may keep a table of shapes under different paths, so its rows are what they compare. */
static status agree_on_request(measure_context *context, const shard_request *asked) {
    status outcome = status_kept(&asked->refusal);
    gemm_products products = asked->products;
    products.is_quiet = agreement_is_silent();
    if (outcome == STATUS_OK)
        outcome = gemm_prepare(context, &products);
    outcome = agreement_reach(outcome);
    if (outcome != STATUS_OK)
        return outcome;
    json_t *options = json_copy(asked->job_options);
    json_t *shapes = json_object_get(context->settings, KEY_SHAPES);
    if (shapes)
        props_set(options, KEY_SHAPES, json_incref(shapes));
    outcome = agreement_compare(options);
    json_decref(options);
    return outcome;
}

status shard_measure(measure_context *context, const shard_request *asked) {
    placement launched = {0};
    plan cases = {0};
    status outcome = agreement_join();
    if (outcome == STATUS_OK)
        outcome = agree_on_request(context, asked);
    if (outcome == STATUS_OK)
        outcome = agreement_select_devices(context, "shards");
    if (outcome == STATUS_OK && job_rank_status())
        outcome = agreement_place(&context->devices, &launched);
    if (outcome == STATUS_OK)
        outcome = agreement_reach(
            plan_cases(context, asked, job_rank_status() ? &launched : NULL, &cases));
    if (outcome == STATUS_OK)
        measure_cases(context, &cases, asked->baseline && !agreement_is_silent());
    plan_clear(&cases);
    return agreement_conclude(context, outcome);
}
