/* cuBLASLt, bound at run time in the major version that suits the driver and the GPU. */
#pragma once

#include "device/device.h"

#include <cublasLt.h>

#define CUBLAS_CALLS(X)                     \
    X(cublasLtGetVersion)                   \
    X(cublasLtGetStatusName)                \
    X(cublasLtCreate)                       \
    X(cublasLtDestroy)                      \
    X(cublasLtMatmulDescCreate)             \
    X(cublasLtMatmulDescSetAttribute)       \
    X(cublasLtMatmulDescDestroy)            \
    X(cublasLtMatrixLayoutCreate)           \
    X(cublasLtMatrixLayoutDestroy)          \
    X(cublasLtMatmulPreferenceCreate)       \
    X(cublasLtMatmulPreferenceSetAttribute) \
    X(cublasLtMatmulPreferenceDestroy)      \
    X(cublasLtMatmulAlgoGetHeuristic)       \
    X(cublasLtMatmulAlgoConfigGetAttribute) \
    X(cublasLtMatmul)

typedef struct cublas_library {
#define CUBLAS_MEMBER(call) __typeof__(call) *(call);
    CUBLAS_CALLS(CUBLAS_MEMBER)
#undef CUBLAS_MEMBER
    size_t version; /* 130002 */
    char title[48]; /* cuBLASLt 13.0.2 */
    const char *path;
} cublas_library;

/* From any thread; the library lasts as long as the process. It needs no context. With no `gpu`, it
 * is the newest that is found. The error says where it was looked for, and how to get it. */
MUST_CHECK status cublas_library_get(const device *gpu, const cublas_library **library);

/* Anything but success is STATUS_FAILED, described with the call's name. */
MUST_CHECK status cublas_check(const cublas_library *library, cublasStatus_t code,
                               const char *call);

#define CUBLAS_CALL(library, call, ...) cublas_check(library, (library)->call(__VA_ARGS__), #call)
