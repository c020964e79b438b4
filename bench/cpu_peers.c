/* One contestant of cpu_peers.py, which builds and drives it:
 *     cpu_peers native|blas|onednn TYPE M N K THREADS
 * It prints its library and how many sampled elements it got wrong. Then it answers each line of
 * its input with one rate. For the line "peak", that is the CPU's measured peak. For any other, it
 * multiplies for TURN_SECONDS and prints the median rate.
 * With no arguments it prints the default number of threads. */
#include "base/alloc.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/random.h"
#include "base/stats.h"
#include "base/units.h"
#include "device/cpu/cpu.h"
#include "device/cpu/peak.h"
#include "gemm/engines/engine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLED = 1024, TURN_MOST_PRODUCTS = 1000, EXIT_UNSUPPORTED = 3 };
static const double TURN_SECONDS = 0.2;

typedef struct contestant {
    engine_request request;
    engine_plan *plan; /* NULL for oneDNN */
    result *notes;
} contestant;

static void require(status outcome) {
    if (outcome == STATUS_OK)
        return;
    fprintf(stderr, "%s\n", error_text());
    exit(outcome == STATUS_UNSUPPORTED ? EXIT_UNSUPPORTED : EXIT_FAILURE);
}

#ifdef WITH_ONEDNN
#include <dnnl.h>

static dnnl_stream_t onednn_stream;
static dnnl_primitive_t onednn_matmul;
static dnnl_exec_arg_t onednn_arguments[] = {
    {DNNL_ARG_SRC, NULL}, {DNNL_ARG_WEIGHTS, NULL}, {DNNL_ARG_DST, NULL}};

static void onednn_require(dnnl_status_t code) {
    if (code == dnnl_unimplemented)
        require(fail(STATUS_UNSUPPORTED, "oneDNN has no such product on this CPU"));
    if (code != dnnl_success)
        require(fail(STATUS_FAILED, "oneDNN failed with status %d", (int)code));
}

static dnnl_memory_desc_t onednn_matrix(dnnl_engine_t cpu, int argument, dtype type, size_t rows,
                                        size_t columns, void *data) {
    static const dnnl_data_type_t types[] = {[DTYPE_F16] = dnnl_f16,
                                             [DTYPE_BF16] = dnnl_bf16,
                                             [DTYPE_F32] = dnnl_f32,
                                             [DTYPE_I8] = dnnl_s8,
                                             [DTYPE_I32] = dnnl_s32};
    dnnl_dims_t sizes = {(dnnl_dim_t)rows, (dnnl_dim_t)columns};
    dnnl_memory_desc_t layout;
    onednn_require(dnnl_memory_desc_create_with_tag(&layout, 2, sizes, types[type], dnnl_ab));
    onednn_require(dnnl_memory_create(&onednn_arguments[argument].memory, layout, cpu, data));
    return layout;
}

/* oneDNN gets plain row-major operands, so that its packing is timed, as the built-in engine's
 * is. */
static void onednn_prepare(contestant *self) {
    gemm_call call = self->request.call;
    gemm_operands data = self->request.operands;
    dnnl_engine_t cpu;
    onednn_require(dnnl_engine_create(&cpu, dnnl_cpu, 0));
    onednn_require(dnnl_stream_create(&onednn_stream, cpu, dnnl_stream_default_flags));
    dnnl_memory_desc_t a = onednn_matrix(cpu, 0, call.type, call.m, call.k, data.a);
    dnnl_memory_desc_t b = onednn_matrix(cpu, 1, call.type, call.k, call.n, data.b);
    dnnl_memory_desc_t c = onednn_matrix(cpu, 2, call.out_type, call.m, call.n, data.c);
    dnnl_primitive_desc_t chosen;
    const char *name = NULL;
    onednn_require(dnnl_matmul_primitive_desc_create(&chosen, cpu, a, b, NULL, c, NULL));
    onednn_require(dnnl_primitive_desc_query(chosen, dnnl_query_impl_info_str, 0, &name));
    /* oneDNN's reference implementation would take hours, and prove nothing. */
    if (strncmp(name, "ref", 3) == 0)
        onednn_require(dnnl_unimplemented);
    onednn_require(dnnl_primitive_create(&onednn_matmul, chosen));
    const dnnl_version_t *version = dnnl_version();
    self->notes->library =
        xformat("oneDNN %d.%d.%d %s", version->major, version->minor, version->patch, name);
}

static void onednn_multiply(void) {
    onednn_require(dnnl_primitive_execute(onednn_matmul, onednn_stream, 3, onednn_arguments));
    onednn_require(dnnl_stream_wait(onednn_stream));
}
#else
static void onednn_multiply(void) {
    require(fail(STATUS_UNSUPPORTED, "no --onednn was given"));
}

static void onednn_prepare(contestant *self) {
    (void)self;
    onednn_multiply();
}
#endif

static void multiply(const contestant *self) {
    gemm_operands data = self->request.operands;
    if (self->plan)
        require(self->plan->engine->multiply(self->plan, data.a, data.b, data.c));
    else
        onednn_multiply();
}

/* The values are uniform in [-1, 1), or over the whole range of i8. Every contestant's matrices are
 * in huge pages. */
static void *matrix_create(dtype type, size_t count, uint64_t seed) {
    void *memory = NULL;
    require(cpu_device()->ops->allocate(cpu_device(), count * dtype_size(type), &memory));
    for (size_t i = 0; i < count; i++) {
        double value = (double)(random_draw(seed, i) >> 40) / (1 << 23) - 1;
        number_store(type, memory, i, type == DTYPE_I8 ? floor(value * 128) : value);
    }
    return memory;
}

static int wrong_count(gemm_call call, gemm_operands data) {
    double tolerance = call.type == DTYPE_I8 ? 0 : 1e-6 * (double)call.k;
    int wrong = 0;
    for (uint64_t i = 0; i < SAMPLED; i++) {
        size_t row = random_draw(4, i) % call.m, column = random_draw(5, i) % call.n;
        double sum = 0;
        for (size_t deep = 0; deep < call.k; deep++)
            sum += number_load(call.type, data.a, row * call.lda + deep) *
                   number_load(call.type, data.b, deep * call.ldb + column);
        wrong +=
            !(fabs(number_load(call.out_type, data.c, row * call.ldc + column) - sum) <= tolerance);
    }
    return wrong;
}

static double turn_gflops(const contestant *self) {
    double seconds[TURN_MOST_PRODUCTS], now = clock_now(), deadline = now + TURN_SECONDS;
    size_t count = 0;
    while (count < TURN_MOST_PRODUCTS && now < deadline) {
        double start = now;
        multiply(self);
        now = clock_now();
        seconds[count++] = now - start;
    }
    gemm_call call = self->request.call;
    return result_rate(2.0 * (double)call.m * (double)call.n * (double)call.k,
                       stats_median(seconds, count));
}

static size_t count_read(const char *text) {
    int64_t count = 0;
    if (!parse_count(text, &count) || count < 1 || count > GEMM_MAX_DIMENSION)
        require(fail(STATUS_USAGE, "%s is not a positive count", text));
    return (size_t)count;
}

static contestant contestant_create(const char *who, dtype type, char **counts) {
    size_t m = count_read(counts[0]), n = count_read(counts[1]), k = count_read(counts[2]);
    dtype out_type = gemm_out_type(type, DEVICE_CPU);
    json_t *none = json_object();
    contestant self = {.notes = result_create("gemm", "cpu", none)};
    self.request = (engine_request){.call = {m, n, k, k, n, n, type, out_type, false, false},
                                    .threads = (int)count_read(counts[3]),
                                    .params = none,
                                    .settings = none};
    self.request.operands = (gemm_operands){.a = matrix_create(type, m * k, 1),
                                            .b = matrix_create(type, k * n, 2),
                                            .c = matrix_create(out_type, m * n, 3),
                                            .copies = 1};
    require(cpu_device()->ops->open_stream(cpu_device(), &self.request.stream));
    if (strcmp(who, "onednn") == 0) {
        onednn_prepare(&self);
        return self;
    }
    const engine *chosen = strcmp(who, "blas") == 0 ? &blas_engine : &native_engine;
    double bytes = 0;
    require(chosen->check(&self.request, &bytes));
    require(chosen->prepare(&self.request, self.notes, &self.plan));
    return self;
}

int main(int count, char **words) {
    props_init();
    if (count == 1)
        return printf("%d\n", cpu_device()->units) < 0;
    dtype type = DTYPE_F32;
    if (count != 7 || !dtype_parse(words[2], &type))
        require(fail(STATUS_USAGE, "usage: cpu_peers native|blas|onednn TYPE M N K THREADS"));
    static contestant self;
    self = contestant_create(words[1], type, words + 3);
    multiply(&self);
    printf("%s\n%d\n", self.notes->library, wrong_count(self.request.call, self.request.operands));
    for (char line[16]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin);)
        printf("%f\n", strcmp(line, "peak\n") == 0 ? cpu_peak_gflops(type, self.request.threads)
                                                   : turn_gflops(&self));
    return EXIT_SUCCESS;
}
