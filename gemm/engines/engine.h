/* A way to multiply: a BLAS, a GPU vendor's library, or the built-in kernels. */
#pragma once

#include "gemm/problem.h"

#define ENGINE_NAMES "blas,native,cublas"

/* How sums are formed, which sets the tolerance. */
typedef enum accumulator {
    ACCUMULATOR_ROUNDED,    /* IEEE f32, or f64 for f64; exact for i8 */
    ACCUMULATOR_TENSOR,     /* f32, truncated */
    ACCUMULATOR_TENSOR_FP8, /* about 14 bits, truncated */
} accumulator;

/* C = A.B, overwriting C. Leading dimensions are in elements, so a call can cover a panel. */
typedef struct gemm_call {
    size_t m, n, k;
    size_t lda, ldb, ldc;
    dtype type, out_type;
    bool trans_a, trans_b;
} gemm_call;

/* The whole of a problem's slice, stored densely. */
gemm_call gemm_call_of(const gemm_problem *problem);

/* Identical copies of A and B, to be taken in turn, and one C. */
typedef struct gemm_operands {
    char *a, *b;
    size_t a_stride, b_stride; /* bytes from one copy to the next, multiples of 256 */
    size_t copies;
    void *c;
} gemm_operands;

typedef struct engine_request {
    gemm_call call;
    stream *stream;         /* where its work is queued */
    int threads;            /* of the CPU */
    const json_t *params;   /* the case's, for an engine's own: fast_accum */
    const json_t *settings; /* likewise: blas */
    /* Filled. An engine may time candidates on them, and leaves anything in C. Later calls use
     * pointers that are aligned at least as well as these. */
    gemm_operands operands;
    bool one_by_one; /* products will be timed through multiply, so repeat needs no cheaper way */
} engine_request;

/* A prepared call. An engine's own struct starts with this one. */
typedef struct engine_plan {
    const struct engine *engine;
    accumulator accumulator;
} engine_plan;

typedef struct engine {
    const char *name;
    optional_library library;
    /* Before anything is allocated, with no operands in the request: refuses a call that it cannot
     * do (STATUS_UNSUPPORTED; STATUS_FAILED for a missing library), or gives the bytes of device
     * memory that it will allocate for itself. */
    status (*check)(const engine_request *request, double *extra_bytes);
    /* Fixes the algorithm, so that every multiply repeats bit for bit. Writes the library, labels,
     * warnings and details into `notes`. */
    status (*prepare)(const engine_request *request, result *notes, engine_plan **prepared);
    /* Queues one product. */
    status (*multiply)(engine_plan *prepared, const void *a, const void *b, void *c);
    /* Optional: queues `count` products on the request's operands, taking the copies in turn, by a
     * cheaper way than that many calls of multiply. */
    status (*repeat)(engine_plan *prepared, int64_t count);
    /* Optional, for an engine with several algorithms: makes multiply use another one. Calling it
     * again brings the former one back. */
    status (*swap_algorithm)(engine_plan *prepared);
    /* Present with swap_algorithm: keeps the algorithm now in use out of every plan that is
     * prepared on this device from now on. */
    void (*drop_algorithm)(engine_plan *prepared);
    status (*release)(engine_plan *prepared);
} engine;

/* The settings of a case that engines read, beside SETTING_ENGINE, which is one of ENGINE_NAMES. */
#define SETTING_BLAS "blas"           /* the BLAS library to load */
#define SETTING_ALGORITHM "algorithm" /* a place in the library's list, from 1 */

extern const engine blas_engine, native_engine;

/* Those that this build has for the vendor's devices. The list ends with NULL. */
const engine *const *engines_of(vendor_id owner);
/* NULL unless it is among them. */
const engine *engine_named(const char *name, vendor_id owner);
/* The engine that a case's settings name, or else the default for its device and type. */
MUST_CHECK status engine_choose(const bench_case *spec, dtype type, const engine **chosen);
