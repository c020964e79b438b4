/* The command that runs when none is named. */
#include "base/text.h"
#include "cli/command.h"
#include "cli/options/gemm_options.h"
#include "gemm/benchmark.h"
#include "gemm/plan.h"
#include "gemm/problem.h"
#include "sharding/benchmark.h"
#include "transfer/copy/plan.h"

#include <math.h>
#include <stdlib.h>

/* The whole run is to take under ten seconds, however many GPUs there are. */
static const sampling gemm_sampling = {
    .warmup = 1, .warmup_seconds = 0.05, .min_iters = 3, .min_seconds = 0.4};
#define SECONDS_FOR_ALL_COPIES 1.0
#define SECONDS_FOR_ONE_COPY 0.3
/* Links are measured in turn, and pinning and checking a buffer takes longer than copying it. */
#define BYTES_FOR_ALL_LINKS ((int64_t)1 << 30)
#define LEAST_LINK_BYTES ((int64_t)32 << 20)

static const gemm_defaults defaults = {.cpu_shape = {2048, 2048, 2048},
                                       .gpu_shape = {8192, 8192, 8192},
                                       .cpu_dtypes = "f16,bf16,f32",
                                       .gpu_dtypes = "f16,bf16,f32"};

static const axis overview_options[] = {
    {"size", 0, AXIS_COUNT, .many = true, .max = GEMM_MAX_DIMENSION, .value = "N",
     .help = "M, N and K of the products (default: 8192 on a GPU, 2048 on the CPU)"},
    {"dtype", 0, AXIS_DTYPE, .many = true, .value = "TYPE",
     .help = "in place of f16, bf16 and f32"},
    {"blas", 0, AXIS_TEXT, .value = "LIBRARY",
     .help = "a CBLAS library to measure in place of OpenBLAS"},
    {0},
};

static void shorten_link(json_t *params, size_t devices) {
    bool is_link = props_is(params, KEY_SRC, COPY_HOST) != props_is(params, KEY_DST, COPY_HOST);
    int64_t bytes = props_int(params, KEY_SIZE_BYTES, 0);
    while (is_link && bytes > LEAST_LINK_BYTES &&
           2 * (int64_t)devices * bytes > BYTES_FOR_ALL_LINKS)
        bytes /= 2;
    props_set_int(params, KEY_SIZE_BYTES, bytes);
}

static void plan_copies(session *self, plan *cases) {
    size_t first = cases->count;
    int threads = (int)json_integer_value(json_array_get(measure_threads(&self->measuring), 0));
    copy_plan_main(cases, &self->measuring.devices, threads, self->measuring.settings);
    double each =
        fmin(SECONDS_FOR_ONE_COPY, SECONDS_FOR_ALL_COPIES / (double)(cases->count - first));
    for (size_t i = first; i < cases->count; i++) {
        cases->cases[i]->sampling = (sampling){.warmup = 1, .min_iters = 3, .min_seconds = each};
        shorten_link(cases->cases[i]->params, self->measuring.devices.count);
    }
}

/* With several GPUs: the first product that can be, split over all of them. */
static void plan_sharded(const session *self, plan *cases) {
    device_list gpus = {0};
    for (size_t i = 0; i < self->measuring.devices.count; i++)
        if (self->measuring.devices.items[i]->kind != DEVICE_CPU)
            device_list_add(&gpus, self->measuring.devices.items[i]);
    for (size_t i = 0; gpus.count > 1 && i < cases->count; i++) {
        const bench_case *whole = cases->cases[i];
        if (whole->benchmark != &gemm_benchmark || whole->device != gpus.items[0] ||
            text_find("f16,bf16,f32,f64", props_text(whole->params, KEY_DTYPE)) < 0 ||
            props_int(whole->params, KEY_K, 0) < (int64_t)gpus.count)
            continue;
        bench_case *added = sharded_plan_add(cases, &gpus, whole->params, whole->settings, 1);
        added->origin = CASE_DEFAULT;
        added->sampling = gemm_sampling;
        break;
    }
    free(gpus.items);
}

static status run_overview(session *self) {
    const gemm_products products = gemm_options_products(self->options);
    plan cases = {0};
    props_set_bool(self->measuring.settings, SETTING_RESTED, true);
    status outcome = gemm_prepare(&self->measuring, &products);
    if (outcome == STATUS_OK)
        outcome = measure_select_devices(&self->measuring);
    if (outcome == STATUS_OK)
        outcome = gemm_plan(&self->measuring, &products, &gemm_benchmark, &defaults,
                            &self->measuring.devices, &cases);
    for (size_t i = 0; i < cases.count; i++)
        cases.cases[i]->sampling = gemm_sampling;
    if (outcome == STATUS_OK) {
        plan_copies(self, &cases);
        plan_sharded(self, &cases);
        outcome = session_measure(self, &cases);
        sharded_add_findings(self->record);
    }
    plan_clear(&cases);
    return outcome;
}

const command overview_command = {
    .name = "",
    .summary = "the devices, GEMM in f16, bf16 and f32, and the main copies",
    .description =
        "Measures matrix products and copies on CPUs and NVIDIA GPUs, proves the results "
        "correct, and says\nwhether they are normal. With no command it gives an overview "
        "in about ten seconds.",
    .examples = "gemmbench\n"
                "gemmbench --size=4096 --dtype=f16\n"
                "gemmbench check --save %h.json",
    .tables = (const axis *const[]){overview_options, device_options, grouping_options,
                                    sampling_options, run_options, output_options, NULL},
    .measures = true,
    .run = run_overview,
};
