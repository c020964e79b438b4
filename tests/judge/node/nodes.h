/* Made-up runs of `check`, with rates in the range that healthy cards give. */
#pragma once

#include "base/alloc.h"
#include "judge/node/hardware.h"
#include "judge/node/speed.h"
#include "record/verdict.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct card {
    const char *name, *capability;
    int sms, pcie_gen;
    double max_mhz, loaded_mhz; /* the second is lower where the power cap holds it */
    double f32_peak, peak_gbs;
    int64_t shape[3];
    double bf16, f32, memory, link;
} card;

enum { H100_SXM, A100_SXM, B200, H100_PCIE, L40S, L4, CARD_COUNT };
enum { CASE_BF16, CASE_F32, CASE_MEMORY, CASE_H2D, CASES_A_GPU };

static const card cards[CARD_COUNT] = {
    {"NVIDIA H100 80GB HBM3",
     "9.0",
     132,
     5,
     1980,
     1600,
     66900,
     3350,
     {2048, 2048, 13312},
     660e3,
     48e3,
     2800,
     54},
    {"NVIDIA A100-SXM4-80GB",
     "8.0",
     108,
     4,
     1410,
     1410,
     19500,
     2039,
     {1024, 10240, 5120},
     255e3,
     18e3,
     1700,
     25},
    {"NVIDIA B200",
     "10.0",
     148,
     5,
     1965,
     1400,
     75000,
     7700,
     {1792, 16128, 3072},
     1400e3,
     46e3,
     6400,
     55},
    {"NVIDIA H100 PCIe",
     "9.0",
     114,
     5,
     1755,
     1250,
     51200,
     2000,
     {4096, 4096, 4096},
     430e3,
     29e3,
     1800,
     52},
    {"NVIDIA L40S",
     "8.9",
     142,
     4,
     2520,
     1900,
     91600,
     864,
     {4096, 4096, 4096},
     230e3,
     42e3,
     650,
     25},
    {"NVIDIA L4", "8.9", 58, 4, 2040, 1100, 30300, 300, {4096, 4096, 4096}, 55e3, 10e3, 230, 24},
};

static inline result *node_add_result(run *node, const card *kind, const char *id,
                                      const char *benchmark, json_t *params, double rate) {
    result *added = result_create(benchmark, id, params);
    bool multiplies = json_object_get(params, "m"), capped = kind->loaded_mhz < kind->max_mhz;
    added->status = RESULT_OK;
    added->verified = true;
    added->rate.median = rate;
    added->unit = xstrdup(multiplies ? UNIT_GFLOPS : UNIT_GBS);
    added->work =
        multiplies ? 2 * props_real(params, "m") * props_real(params, "n") * props_real(params, "k")
                   : props_real(params, "size_bytes");
    json_decref(added->sensors);
    added->sensors =
        json_pack("{s:i, s:f, s:i, s:i, s:{s:i}}", "samples", 4, "clock_mhz",
                  multiplies ? kind->loaded_mhz : kind->max_mhz, "pcie_gen", kind->pcie_gen,
                  "pcie_width", 16, "throttle_samples", "power_cap", multiplies && capped ? 4 : 0);
    json_decref(params);
    run_add_result(node, added);
    return added;
}

static inline json_t *product_params(const char *type, int64_t m, int64_t n, int64_t k) {
    return json_pack("{s:I, s:I, s:I, s:s, s:s}", "m", (json_int_t)m, "n", (json_int_t)n, "k",
                     (json_int_t)k, "dtype", type, "regime", "burst");
}

static inline json_t *transfer_params(const char *src, const char *dst, const char *method,
                                      int mib) {
    return json_pack("{s:s, s:s, s:s, s:i}", "src", src, "dst", dst, "method", method, "size_bytes",
                     mib << 20);
}

static inline void node_add_gpu(run *node, const card *kind) {
    char id[32];
    snprintf(id, sizeof id, "cuda:%zu", json_array_size(node->devices));
    list_add(node->devices,
             json_pack("{s:s, s:s, s:s, s:s, s:s, s:i, s:f, s:f, s:i, s:i, s:i, s:i, s:i, s:i}",
                       "id", id, "uuid", id, "kind", "gpu", "name", kind->name,
                       "compute_capability", kind->capability, "units", kind->sms, "max_clock_mhz",
                       kind->max_mhz, "peak_gbs", kind->peak_gbs, "cache_bytes", 48 << 20,
                       "pcie_card_gen", kind->pcie_gen, "pcie_max_gen", kind->pcie_gen,
                       "pcie_max_width", 16, "power_limit_w", 400, "default_power_limit_w", 400));
    const int64_t *shape = kind->shape;
    node_add_result(node, kind, id, "gemm", product_params("bf16", shape[0], shape[1], shape[2]),
                    kind->bf16);
    node_add_result(node, kind, id, "gemm", product_params("f32", 4096, 4096, 4096), kind->f32)
        ->peak = kind->f32_peak;
    node_add_result(node, kind, id, "kernel", transfer_params(id, id, "tuned", 512), kind->memory);
    node_add_result(node, kind, id, "copy", transfer_params("host", id, "async", 32), kind->link);
}

static inline run *node_create(const card *kind, int gpus) {
    run *node = run_create();
    for (int i = 0; i < gpus; i++)
        node_add_gpu(node, kind);
    return node;
}

static inline result *node_result(const run *node, int gpu, int which) {
    return node->results[gpu * CASES_A_GPU + which];
}

static inline verdict node_judge(run *node, const criteria *rules) {
    hardware_judge(node);
    speed_judge(node, rules ? rules : &(criteria){0});
    return node->verdict = verdict_of(node, true);
}
