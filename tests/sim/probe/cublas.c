#include "base/number.h"
#include "probe/probe.h"

#include <cublasLt.h>
#include <math.h>
#include <unistd.h>

enum { M = 48, N = 20, K = 2048, WORKSPACE = 1 << 20, REPEATS = 50, IDLE_MICROSECONDS = 100000 };

typedef struct job {
    dtype type;
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t offers[8];
    CUdeviceptr inputs, output, workspace;
} job;

/* A's rows, then B's columns. */
static double inputs[(M + N) * K];
static float output[M * N];

static void job_open(job *self, const char *variant) {
    bool fp8 = strstr(variant, "fp8");
    cudaDataType input = fp8 ? CUDA_R_8F_E4M3 : CUDA_R_32F;
    int32_t transposed = strstr(variant, "nn") ? CUBLAS_OP_N : CUBLAS_OP_T, fast = 1;
    uint64_t workspace = WORKSPACE;
    int count;
    self->type = fp8 ? DTYPE_FP8 : DTYPE_F32;
    MUST(cublasLtCreate(&self->handle));
    MUST(cublasLtMatmulDescCreate(&self->operation, CUBLAS_COMPUTE_32F,
                                  strstr(variant, "scale") ? CUDA_R_16F : CUDA_R_32F));
    MUST(cublasLtMatmulDescSetAttribute(self->operation, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                        sizeof transposed));
    if (strstr(variant, "fast"))
        MUST(cublasLtMatmulDescSetAttribute(self->operation, CUBLASLT_MATMUL_DESC_FAST_ACCUM, &fast,
                                            strstr(variant, "wide") ? 4 : 1));
    MUST(cublasLtMatrixLayoutCreate(&self->a, input, transposed ? K : M, transposed ? M : K, K));
    MUST(cublasLtMatrixLayoutCreate(&self->b, input, K, N, K));
    MUST(cublasLtMatrixLayoutCreate(&self->c, CUDA_R_32F, M, N, M));
    MUST(cublasLtMatmulPreferenceCreate(&self->preference));
    MUST(cublasLtMatmulPreferenceSetAttribute(
        self->preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &workspace, sizeof workspace));
    MUST(cublasLtMatmulAlgoGetHeuristic(self->handle, self->operation, self->a, self->b, self->c,
                                        self->c, self->preference, 8, self->offers, &count));
    MUST(cuMemAlloc(&self->inputs, sizeof inputs));
    MUST(cuMemAlloc(&self->output, sizeof output));
    MUST(cuMemAlloc(&self->workspace, WORKSPACE));
}

static void job_close(const job *self) {
    MUST(cuMemFree(self->workspace));
    MUST(cuMemFree(self->output));
    MUST(cuMemFree(self->inputs));
    MUST(cublasLtMatmulPreferenceDestroy(self->preference));
    MUST(cublasLtMatrixLayoutDestroy(self->c));
    MUST(cublasLtMatrixLayoutDestroy(self->b));
    MUST(cublasLtMatrixLayoutDestroy(self->a));
    MUST(cublasLtMatmulDescDestroy(self->operation));
    MUST(cublasLtDestroy(self->handle));
}

static void job_launch(const job *self, int offer, int repeats, CUstream stream) {
    const float alpha = 1, beta = 0;
    char *a = (char *)(uintptr_t)self->inputs, *c = (char *)(uintptr_t)self->output;
    char *b = a + (size_t)M * K * (self->type == DTYPE_FP8 ? 1 : 4);
    for (int i = 0; i < repeats; i++)
        MUST(cublasLtMatmul(self->handle, self->operation, &alpha, a, self->a, b, self->b, &beta, c,
                            self->c, c, self->c, &self->offers[offer].algo,
                            (void *)(uintptr_t)self->workspace, WORKSPACE, stream));
}

static void job_launch_graph(const job *self, CUstream stream) {
    CUgraph graph;
    CUgraphExec executable;
    MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    job_launch(self, 2, REPEATS, stream);
    MUST(cuStreamEndCapture(stream, &graph));
    MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    MUST(cuGraphDestroy(graph));
    MUST(cuGraphLaunch(executable, stream));
    MUST(cuGraphExecDestroy(executable));
}

static double worst_error(dtype type) {
    double worst = 0;
    for (size_t at = 0; at < (size_t)M * N; at++) {
        double sum = 0;
        for (size_t k = 0; k < K; k++)
            sum += number_load(type, inputs, at % M * K + k) *
                   number_load(type, inputs, (M + at / M) * K + k);
        worst = isnan(output[at]) ? INFINITY : fmax(worst, fabs(output[at] - sum) / sum);
    }
    return worst;
}

/* GFLOP/s and the worst relative error. The inputs change once, which no memory of an earlier
 * product may hide. */
static void product(const char *variant) {
    bench gpu = bench_open(0);
    job work;
    job_open(&work, variant);
    double seconds = 0;
    int repeats = strstr(variant, "single") ? 1 : REPEATS;
    for (uint32_t round = 1, state = 1; round <= 2; round++) {
        for (size_t i = 0; i < (size_t)(M + N) * K; i++) {
            state = state * 1664525 + 1013904223;
            number_store(work.type, inputs, i, round * (state >> 8) * 0x1p-24);
        }
        if (strstr(variant, "idle"))
            usleep(IDLE_MICROSECONDS);
        MUST(cuMemcpyHtoDAsync(work.inputs, inputs, sizeof inputs, gpu.stream));
        MUST(cuStreamSynchronize(gpu.stream));
        bench_start(&gpu);
        if (strstr(variant, "graph"))
            job_launch_graph(&work, gpu.stream);
        else
            job_launch(&work, strstr(variant, "broken") ? 1 : 2, repeats, gpu.stream);
        seconds = bench_stop(&gpu);
    }
    MUST(cuMemcpyDtoH(output, work.output, sizeof output));
    printf("%g %g\n", 2e-9 * M * N * K * repeats / seconds, worst_error(work.type));
    job_close(&work);
    bench_close(&gpu);
}

const probe cublas_probes[] = {{"product", product}, {0}};
