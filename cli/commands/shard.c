#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "fabric/job/agreement.h"
#include "fabric/job/job.h"
#include "gemm/plan.h"
#include "judge/node/algorithm.h"
#include "sharding/baseline.h"
#include "sharding/benchmark.h"
#include "sharding/split.h"
#include "thread/watchdog.h"

#include <stdlib.h>

enum { MOST_SHARDS = 65536, MOST_THREAD_SHARDS = 1024, DEFAULT_THREAD_SHARDS = 2 };

static const gemm_defaults defaults = {.cpu_shape = {4096, 4096, 4096},
                                       .gpu_shape = {4096, 4096, 4096},
                                       .cpu_dtypes = "f16",
                                       .gpu_dtypes = "f16"};

static const axis shard_options[] = {
    {"shards", 0, AXIS_COUNT, .many = true, .max = MOST_SHARDS, .value = "N",
     .help = "parts of K (default: the launcher's ranks, or the GPUs, or 2 on the CPU)"},
    {"panels", 0, AXIS_COUNT, .many = true, .max = MOST_PANELS, .fallback = "1,4", .value = "N",
     .help = "parts of C, each summed while the next is computed; 1 for no overlap"},
    {"no-baseline", 0, AXIS_FLAG, .help = "do not time one device on the whole problem"},
    {"threads", 0, AXIS_COUNT, .many = true, .max = 4096, .value = "N",
     .help = "CPU threads of each shard (default: its share of the physical cores)"},
    {0},
};

static status select_devices(session *self) {
    status outcome = measure_select_devices(&self->measuring);
    for (size_t i = 1; outcome == STATUS_OK && i < self->measuring.devices.count; i++)
        if (self->measuring.devices.items[i]->kind != self->measuring.devices.items[0]->kind)
            return fail(STATUS_USAGE, "shards run on the CPU or on GPUs, not on both; choose "
                                      "-b cpu or -b gpu");
    return outcome;
}

/* A job of one rank is one shard of the CPU, so that it can be compared with larger jobs. */
static int default_shards_alone(const device_list *devices) {
    if (devices->items[0]->kind != DEVICE_CPU)
        return (int)devices->count;
    return launcher_detect().variable ? 1 : DEFAULT_THREAD_SHARDS;
}

/* Where the `index`th value of --shards runs. `launched` is NULL for a process that is alone. */
static status place(const session *self, const placement *launched, size_t index, int64_t k,
                    placement *placed) {
    const device_list *devices = &self->measuring.devices;
    bool on_cpu = devices->items[0]->kind == DEVICE_CPU;
    int shards = launched ? launched->shards : default_shards_alone(devices);
    const json_t *asked = json_array_get(options_list(self->options, "shards"), index);
    if (asked)
        shards = (int)json_integer_value(asked);
    if (launched && shards != launched->shards)
        return fail(STATUS_USAGE,
                    "--shards %d, but the launcher started %d ranks, and each is one shard", shards,
                    launched->shards);
    if (shards > k)
        return fail(STATUS_USAGE,
                    "%d shards are more than K = %lld: each needs at least one column "
                    "of A",
                    shards, (long long)k);
    if (!launched && on_cpu && shards > MOST_THREAD_SHARDS)
        return fail(STATUS_USAGE, "--shards %d: one process runs at most %d", shards,
                    MOST_THREAD_SHARDS);
    if (!launched && !on_cpu && (size_t)shards > devices->count)
        return fail(STATUS_FAILED, "--shards %d needs as many GPUs, and %zu are selected", shards,
                    devices->count);
    *placed = launched ? *launched : placement_alone(devices, shards);
    return STATUS_OK;
}

static void plan_variants(const session *self, const bench_case *problem, const placement *placed,
                          plan *cases) {
    const json_t *panels = options_list(self->options, "panels");
    for (size_t i = 0; i < json_array_size(panels); i++) {
        bench_case *added = sharded_plan_placed(cases, placed, problem->params, problem->settings,
                                                (int)json_integer_value(json_array_get(panels, i)));
        added->origin = problem->origin;
        if (added->device->kind == DEVICE_CPU && !options_given(self->options, "threads"))
            props_set_int(added->params, KEY_THREADS, placed->threads);
    }
}

static status plan_cases(session *self, const placement *launched, plan *cases) {
    const device_list first = {launched ? launched->devices.items : self->measuring.devices.items,
                               1};
    size_t counts = json_array_size(options_list(self->options, "shards"));
    const gemm_products products = gemm_options_products(self->options);
    plan problems = {0};
    status outcome =
        gemm_plan(&self->measuring, &products, &sharded_benchmark, &defaults, &first, &problems);
    for (size_t i = 0; outcome == STATUS_OK && i < problems.count; i++)
        for (size_t j = 0; outcome == STATUS_OK && j < (counts ? counts : 1); j++) {
            const bench_case *problem = problems.cases[i];
            placement placed;
            outcome = place(self, launched, j, props_int(problem->params, KEY_K, 0), &placed);
            if (outcome == STATUS_OK)
                plan_variants(self, problem, &placed, cases);
            if (outcome == STATUS_OK)
                outcome = plan_check_size(cases);
        }
    plan_clear(&problems);
    return outcome;
}

/* One at a time, so that each is compared with a baseline taken just then. */
static void measure_cases(session *self, const plan *cases) {
    bool compares = !self->silent && !options_given(self->options, "no-baseline");
    shard_baseline baseline = {0};
    for (size_t i = 0; i < cases->group_count; i++) {
        result **results = measure_group(&self->measuring, cases, i);
        run_add_result(self->record, results[0]);
        algorithm_judge(self->record, results, 1);
        agreement_check_case(results[0]);
        if (compares)
            shard_baseline_compare(&baseline, &self->measuring, plan_group(cases, i).cases[0],
                                   results[0]);
        free(results);
    }
    shard_baseline_clear(&baseline);
    sharded_add_findings(self->record);
}

static status prepare(session *self) {
    const gemm_products products = gemm_options_products(self->options);
    status outcome = gemm_options_check(self->options);
    return outcome == STATUS_OK ? gemm_prepare(&self->measuring, &products) : outcome;
}

static status run_shard(session *self) {
    placement launched = {0};
    plan cases = {0};
    status outcome = agreement_join(self);
    if (outcome == STATUS_OK)
        outcome = agreement_compare(self, prepare(self));
    if (outcome == STATUS_OK)
        outcome = agreement_reach(select_devices(self));
    if (outcome == STATUS_OK && job_rank_status())
        outcome = agreement_place(self, &launched);
    if (outcome == STATUS_OK)
        outcome = agreement_reach(plan_cases(self, job_rank_status() ? &launched : NULL, &cases));
    if (outcome == STATUS_OK)
        measure_cases(self, &cases);
    plan_clear(&cases);
    return agreement_conclude(self, outcome);
}

const command shard_command = {
    .name = "shard",
    .order = 25,
    .summary = "one product split along K, across GPUs, nodes or cores",
    .description = "Each shard multiplies a slice of A's columns by the matching rows of B, and an "
                   "all-reduce\n"
                   "leaves C on all of them: by NCCL on GPUs, by MPI or threads on the CPU. Under "
                   "mpirun or srun,\n"
                   "each rank is one shard, and rank 0 alone prints and saves.",
    .examples = "gemmbench shard -m 8192 -n 8192 -k 262144 --dtype bf16\n"
                "gemmbench shard -b cpu --shards 1,2,4 --dtype f32 --size 2048\n"
                "gemmbench shard --panels 1,2,4,8 --deadline 5m --save shard.json",
    .tables = (const axis *const[]){shard_options, gemm_options, device_options, sampling_options,
                                    run_options, output_options, NULL},
    .benchmark = &sharded_benchmark,
    .measures = true,
    .is_silent = agreement_is_silent,
    .run = run_shard,
};
