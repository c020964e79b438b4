#include "judge/node/expectation.h"

#include "base/alloc.h"
#include "base/text.h"
#include "judge/likeness.h"
#include "judge/node/evidence.h"
#include "judge/thresholds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

expectation expectation_make(double rate, double warn, double fail, const char *format, ...) {
    expectation self = {
        .rate = rate, .warn_below = rate * warn, .fail_below = rate * fail, .clock_mhz = NAN};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(self.basis, sizeof self.basis, format, arguments);
    va_end(arguments);
    return self;
}

verdict expectation_verdict(const expectation *self, double rate) {
    return rate < self->fail_below   ? VERDICT_FAIL
           : rate < self->warn_below ? VERDICT_WARN
                                     : VERDICT_PASS;
}

double expectation_measured(const expectation *self, const result *measured) {
    return self->is_of_all_reduce ? result_metric(measured, KEY_BUS_BANDWIDTH)
                                  : measured->rate.median;
}

verdict expectation_judge(const expectation *self, const result *measured) {
    return expectation_verdict(self, expectation_measured(self, measured));
}

const char *expectation_unit(const expectation *self, const result *measured) {
    return self->is_of_all_reduce ? UNIT_GBS : measured->unit;
}

static double fail_share(model_figure figure) {
    return figure.is_weak ? WEAK_FAIL_SHARE : MODEL_FAIL_SHARE;
}

static bool lasts_long_enough(double work, double rate) {
    return work / (rate * 1e9) >= SHORTEST_SECONDS;
}

/* Returns the share of the `rated` clock that the card's own power cap explains, which is at least
 * `floor`. Without sensors, it returns `floor`. */
static double clock_allowance(const json_t *gpu, const result *measured, double rated,
                              double floor) {
    if (evidence_knows_throttle(measured) && !evidence_ordinary_cap(gpu, measured))
        return 1;
    double share = props_real(measured->sensors, KEY_CLOCK_MHZ) / rated;
    return isnan(share) ? floor : fmin(1, fmax(share, floor));
}

typedef struct shape {
    double m, n, k;
} shape;

static shape shape_of(const result *measured) {
    const json_t *params = measured->params;
    return (shape){props_real(params, KEY_M), props_real(params, KEY_N), props_real(params, KEY_K)};
}

static double shape_work(shape size) {
    return 2 * size.m * size.n * size.k;
}

static double shape_tiles(shape size, double tile_columns) {
    return ceil(size.m / GPU_TILE) * ceil(size.n / tile_columns);
}

/* cuBLASLt slows down unless each side is a multiple of 16 bytes, because most tensor kernels need
 * aligned loads (github.com/NVIDIA/cutlass/issues/75). */
static bool shape_is_unaligned(shape size, double multiple) {
    return !(fmod(size.m, multiple) + fmod(size.n, multiple) + fmod(size.k, multiple) == 0);
}

/* The SMs work through the output in waves of one tile each. Returns the share of those waves that
 * the product fills. */
static double share_filled(shape size, double tile_columns, double sms) {
    double waves = ceil(shape_tiles(size, tile_columns) / sms);
    return size.m * size.n / (waves * sms * GPU_TILE * tile_columns);
}

/* Returns that share for the worse of the tensor kernels' two tiles, relative to the size at which
 * the models' figures were measured. It is NaN for a shape that is too small, thin or unaligned to
 * judge. */
static double tensor_share_filled(shape size, dtype type, double sms) {
    const shape usual = {MODEL_PRODUCT_SIZE, MODEL_PRODUCT_SIZE, MODEL_PRODUCT_SIZE};
    double shortest = fmin(fmin(size.m, size.n), size.k);
    double longest = fmax(fmax(size.m, size.n), size.k);
    if (shape_is_unaligned(size, 16 / (double)dtype_size(type)) ||
        !(shape_tiles(size, GPU_TILE) >= sms) ||
        shortest < fmax(GPU_TILE, fmin(longest, SHORTEST_SIDE)))
        return NAN;
    double narrow = share_filled(size, GPU_TILE, sms) / share_filled(usual, GPU_TILE, sms);
    double wide = share_filled(size, 2 * GPU_TILE, sms) / share_filled(usual, 2 * GPU_TILE, sms);
    return fmin(1, fmin(narrow, wide));
}

/* GPUs of one architecture differ fourfold in their tensor rates. So an unlisted GPU is only
 * expected to reach what the slowest listed model would with the same SMs and clock. */
static double architecture_floor(gpu_spec gpu, dtype type) {
    const architecture *family = architecture_of(gpu.capability);
    double least = NAN;
    for (const gpu_model *row = models; family && !family->may_lack_tensors && row->title; row++) {
        gpu.model = row;
        if (row->capability == gpu.capability && model_has_figures(row))
            least = fmin(least,
                         gpu_spec_gflops(&gpu, type) * model_expected_share(row, type).value / 100);
    }
    return least;
}

/* Every published run of tf32 leaves A untransposed, and no run of a MIG slice was found. */
static bool is_unlike_published_runs(const json_t *gpu, const result *measured, dtype type) {
    const char *layout = props_text(measured->params, KEY_LAYOUT);
    return (type == DTYPE_TF32 && layout && *layout == 't') ||
           model_is_slice(props_text(gpu, KEY_NAME));
}

/* The models' figures were measured under the power cap, so a burst reaches them too, whether or
 * not the sensors saw the cap. */
static expectation of_tensor_cores(const json_t *gpu, const result *measured, dtype type) {
    gpu_spec spec = evidence_spec(gpu);
    shape size = shape_of(measured);
    double filled = tensor_share_filled(size, type, spec.sms);
    bool is_listed = model_has_figures(spec.model);
    double peak = is_listed ? gpu_spec_gflops(&spec, type) : architecture_floor(spec, type);
    if (isnan(filled) || !(shape_work(size) / (peak * 1e9) >= SHORTEST_TENSOR_SECONDS))
        return EXPECTATION_NONE;
    if (!is_listed) {
        expectation self = expectation_make(filled * peak, MODEL_WARN_SHARE, WEAK_FAIL_SHARE,
                                            "the least that its architecture should give");
        self.is_floor = true;
        return self;
    }
    model_figure share = model_expected_share(spec.model, type);
    share.is_weak = share.is_weak || is_unlike_published_runs(gpu, measured, type);
    return expectation_make(filled * share.value / 100 * peak, MODEL_WARN_SHARE, fail_share(share),
                            "%.0f%% of the %s's peak", filled * share.value, spec.model->title);
}

static expectation of_gpu_f32(const json_t *gpu, const result *measured) {
    gpu_spec spec = evidence_spec(gpu);
    const architecture *family = architecture_of(spec.capability);
    shape size = shape_of(measured);
    double peak = gpu_spec_gflops(&spec, DTYPE_F32);
    if (!family || shape_is_unaligned(size, 8) || !(shape_tiles(size, GPU_TILE) >= 2 * spec.sms) ||
        fmin(size.m, size.n) < GPU_TILE || size.k < fmin(fmax(size.m, size.n), SHORTEST_SIDE) ||
        !lasts_long_enough(shape_work(size), peak))
        return EXPECTATION_NONE;
    double allowance = clock_allowance(gpu, measured, spec.clock_mhz,
                                       family->is_low_power ? CAPPED_CLOCK_SHARE_AT_LOW_POWER
                                                            : CAPPED_CLOCK_SHARE);
    double share = (family->shares_f32_lanes ? F32_SHARE_OF_SMALL_SMS : F32_SHARE) * allowance;
    if (spec.model && spec.model->f32_percent > 0)
        share = fmin(share, spec.model->f32_percent / 100);
    share *= share_filled(size, GPU_TILE, spec.sms);
    expectation self = expectation_make(share * peak, MODEL_WARN_SHARE, MODEL_FAIL_SHARE,
                                        "%.0f%% of the computed peak", 100 * share);
    self.clock_mhz = spec.clock_mhz * allowance;
    return self;
}

static expectation of_gpu_product(const json_t *gpu, const result *measured) {
    const char *name = props_text(measured->params, KEY_DTYPE);
    dtype type;
    if (!name || !dtype_parse(name, &type))
        return EXPECTATION_NONE;
    expectation self =
        type == DTYPE_F32 ? of_gpu_f32(gpu, measured) : of_tensor_cores(gpu, measured, type);
    /* An old library is not the GPU's fault, so a low rate on one only warns. */
    if (evidence_old_library(gpu, measured))
        self.fail_below = 0;
    return self;
}

int64_t expectation_cpu_size(int64_t threads) {
    int64_t size = CPU_TILE;
    while (size / CPU_TILE * (size / CPU_TILE) < threads)
        size *= 2;
    return size;
}

static expectation of_cpu_f32(const result *measured) {
    const json_t *params = measured->params;
    double edge = fmin(fmin(props_real(params, KEY_M), props_real(params, KEY_N)),
                       fmin(props_real(params, KEY_K), INT32_MAX));
    double threads = fmax(1, fmin(props_real(params, KEY_THREADS), INT32_MAX));
    if (isnan(measured->peak) || edge < (double)expectation_cpu_size((int64_t)threads))
        return EXPECTATION_NONE;
    /* It is not the CPU's fault if the library runs the wrong kernel, or if other processes took
     * its cores. */
    double busy_share = fmax(CPU_LEAST_BUSY_SHARE,
                             fmin(1, props_real(measured->sensors, KEY_BUSY_CORES) / threads));
    return expectation_make(
        CPU_SHARE * measured->peak, CPU_WARN_SHARE,
        props_bool(measured->details, KEY_OLD_BLAS_KERNEL) ? 0 : CPU_FAIL_SHARE * busy_share,
        "%.0f%% of the measured peak", 100 * CPU_SHARE);
}

static expectation of_memory(const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    double peak = props_real(gpu, KEY_PEAK_GBS);
    /* The shares are of the datasheet's peak, and release 0.1.0 saved twice that for a GB10. */
    if (known && known->memory_gbs > 0 && peak > known->memory_gbs)
        peak = known->memory_gbs;
    if (!props_is(measured->params, KEY_METHOD, "tuned") ||
        !(measured->work >= LEAST_CACHE_MULTIPLE * props_real(gpu, KEY_CACHE_BYTES)) ||
        !lasts_long_enough(2 * measured->work, peak))
        return EXPECTATION_NONE;
    model_figure share = known && known->memory.value > 0
                             ? known->memory
                             : (model_figure){100 * MEMORY_SHARE, false};
    return expectation_make(share.value / 100 * peak, MODEL_WARN_SHARE, fail_share(share),
                            "%.0f%% of the memory's peak", share.value);
}

static bool is_plain_copy(const result *measured) {
    return props_is(measured->params, KEY_METHOD, "async") &&
           !props_is(measured->params, KEY_MEMORY, "pageable") &&
           !props_bool(measured->params, KEY_DUPLEX) && !props_bool(measured->params, KEY_TOGETHER);
}

/* A smaller message gives less bandwidth, but it cannot take longer than a full-size one. So the
 * expected rate falls in proportion to the size. */
static double share_for_size(double bytes, double full_rate_bytes) {
    return fmin(1, bytes / full_rate_bytes);
}

/* Returns the least that NVLinks give, however the machine is wired. A hypervisor may withhold
 * them, so a guest only warns. */
static expectation of_any_wiring(const json_t *gpu, double gbs) {
    if (!(gbs > 0))
        return EXPECTATION_NONE;
    return expectation_make(ANY_WIRING_SHARE * gbs, MODEL_WARN_SHARE,
                            evidence_in_guest(gpu) ? 0 : WEAK_FAIL_SHARE,
                            "the least that its NVLinks should give");
}

/* The expectation follows from what the slot allows, so a link that has trained down falls short. A
 * virtual machine may have a slower link than it shows: AWS's p5 has Gen4 x8 above each Gen5
 * x16. */
static expectation of_host_link(const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    if (known && known->has_own_host_link)
        return of_any_wiring(gpu, known->host_link_gbs *
                                      share_for_size(measured->work, FULL_RATE_COPY_BYTES));
    pcie_link link = evidence_slowest_link(gpu);
    double width = props_real(measured->sensors, KEY_PCIE_WIDTH);
    if (width < link.width && evidence_wired_narrow(gpu, width))
        link = evidence_pcie_link(link.generation, width);
    double rate = PCIE_SHARE * link.gbs;
    if (!evidence_on_pcie(gpu) || !lasts_long_enough(measured->work, rate))
        return EXPECTATION_NONE;
    bool hidden = evidence_in_guest(gpu);
    return expectation_make(rate, MODEL_WARN_SHARE, hidden ? 0 : MODEL_FAIL_SHARE,
                            "%.0f%% of PCIe Gen%.0f x%.0f%s", 100 * PCIE_SHARE, link.generation,
                            link.width, hidden ? "; a hypervisor may hide a slower link" : "");
}

/* Where no peer copy of the model was published, its all-reduce shows what the links carry. */
static expectation of_peer(const run *record, const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    if (!likeness_pair_has_nvlinks(record, measured))
        return EXPECTATION_NONE;
    double gbs = known->peer.value > 0 ? known->peer.value : known->all_reduce.value;
    if (known->peer.value == 0 || likeness_pair_may_be_slower(record, measured) ||
        !lasts_long_enough(measured->work / 4, gbs))
        return of_any_wiring(gpu, gbs * share_for_size(measured->work, FULL_RATE_COPY_BYTES));
    return expectation_make(known->peer.value, MODEL_WARN_SHARE, fail_share(known->peer),
                            "the figure for a board of %s", known->title);
}

static expectation of_transfer(const run *record, const json_t *gpu, const result *measured) {
    if (strcmp(measured->benchmark, BENCHMARK_KERNEL) == 0)
        return of_memory(gpu, measured);
    if (is_plain_copy(measured) && likeness_is_host_link(measured))
        return of_host_link(gpu, measured);
    if (is_plain_copy(measured) && likeness_route(measured) == ROUTE_PEER)
        return of_peer(record, gpu, measured);
    return EXPECTATION_NONE;
}

/* A display card beside a board, or a slice of a GPU, has no NVLinks. */
static bool all_are_whole_and_alike(const run *record, const json_t *gpu) {
    for (size_t i = 0; i < json_array_size(record->devices); i++) {
        const json_t *other = json_array_get(record->devices, i);
        if (props_is(other, KEY_KIND, "gpu") && !evidence_same_model(gpu, other))
            return false;
    }
    return !model_is_slice(props_text(gpu, KEY_NAME));
}

static expectation of_all_reduce(const run *record, const json_t *gpu, const result *measured) {
    const gpu_model *known = evidence_spec(gpu).model;
    double bytes = props_real(measured->details, KEY_MESSAGE_BYTES);
    int64_t shards = props_int(measured->params, KEY_SHARDS, 0);
    if (!known || known->all_reduce.value == 0 || !(bytes > 0) || shards < 2 ||
        !all_are_whole_and_alike(record, gpu) ||
        isnan(result_metric(measured, KEY_BUS_BANDWIDTH)) ||
        props_int(measured->params, KEY_HOSTS, 0) != 1 ||
        (shards != known->board_gpus && known->wiring != NVLINK_UNIFORM))
        return EXPECTATION_NONE;
    double part = share_for_size(bytes, MODEL_ALL_REDUCE_BYTES);
    double gbs = part * known->all_reduce.value;
    expectation self =
        shards != known->board_gpus
            ? of_any_wiring(gpu, gbs)
            : expectation_make(gbs, MODEL_WARN_SHARE, fail_share(known->all_reduce),
                               "the figure for a board of %d %s%s", known->board_gpus, known->title,
                               part < 1 ? ", scaled to this small message" : "");
    self.is_of_all_reduce = true;
    return self;
}

expectation expectation_of(const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    bool is_product = text_find(BENCHMARK_GEMM "," BENCHMARK_BURN, measured->benchmark) >= 0;
    if (!entry || measured->status != RESULT_OK || evidence_is_virtual(entry))
        return EXPECTATION_NONE;
    if (props_is(entry, KEY_ID, "cpu"))
        return is_product && props_is(measured->params, KEY_DTYPE, "f32") ? of_cpu_f32(measured)
                                                                          : EXPECTATION_NONE;
    if (is_product)
        return of_gpu_product(entry, measured);
    expectation self = strcmp(measured->benchmark, BENCHMARK_SHARD) == 0
                           ? of_all_reduce(record, entry, measured)
                           : of_transfer(record, entry, measured);
    /* Other slices of the GPU may be using the same links. */
    if (model_is_slice(props_text(entry, KEY_NAME)))
        self.fail_below = 0;
    return self;
}

bool expectation_depends_on_machine(const run *record, const result *measured) {
    const json_t *entry = likeness_device(record, measured);
    return model_has_figures(evidence_spec(entry).model) &&
           (likeness_route(measured) == ROUTE_PEER ||
            strcmp(measured->benchmark, BENCHMARK_SHARD) == 0 ||
            (likeness_is_host_link(measured) && !evidence_on_pcie(entry)));
}
