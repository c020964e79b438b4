/* One call made ready on one stream, with all that any algorithm needs to run it. Its thread is
 * attached to the GPU. */
#pragma once

#include "gemm/engines/cuda/cublas_descriptors.h"

typedef struct cublas_product {
    const cublas_library *library;
    stream *stream;
    gemm_operands operands;
    cublasLtHandle_t handle;
    void *workspace; /* its own: streams that shared one would not repeat bit for bit */
    size_t workspace_bytes;
    cublas_descriptors descriptors;
} cublas_product;

enum { CUBLAS_MOST_ALGORITHMS = 32 };

size_t cublas_workspace_bytes(const device *gpu);

/* `self` starts zeroed. Close it whatever this returns. */
MUST_CHECK status cublas_product_open(cublas_product *self, const engine_request *request);
MUST_CHECK status cublas_product_close(cublas_product *self);

/* The heuristic's algorithms, its favourite first; STATUS_UNSUPPORTED if it has none. */
MUST_CHECK status cublas_product_algorithms(const cublas_product *self,
                                            cublasLtMatmulAlgo_t algorithms[CUBLAS_MOST_ALGORITHMS],
                                            int *count);
/* Queues one product. STATUS_UNSUPPORTED if cuBLASLt turns the algorithm down after all. */
MUST_CHECK status cublas_product_launch(const cublas_product *self,
                                        const cublasLtMatmulAlgo_t *algorithm, const void *a,
                                        const void *b, void *c);
/* Queues `count` products of the operands' copies in turn, from copy `first` on, wrapping round. */
MUST_CHECK status cublas_product_rotate(const cublas_product *self,
                                        const cublasLtMatmulAlgo_t *algorithm, size_t first,
                                        int64_t count);
