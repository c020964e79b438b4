/* Launches series of products as CUDA graphs. A call to cuBLASLt costs the host several
 * microseconds, so timing short products one call at a time would measure the host. An algorithm
 * must have run once before it is captured in a graph. */
#pragma once

#include "device/cuda/gpu.h"
#include "gemm/engines/cuda/cublas_product.h"

/* Returns whether the product may be short enough to need graphs. This is estimated from the GPU's
 * peaks instead of being timed, so that every run and every GPU of a model is measured in the same
 * way. */
bool cublas_graph_is_worthwhile(const device *gpu, const gemm_call *call);

/* Builds a graph of the products that cublas_product_rotate would queue. The caller destroys it.
 * `graph` is set as soon as it exists, even if uploading it to the GPU then fails. */
MUST_CHECK status cublas_graph_build(const cublas_product *product,
                                     const cublasLtMatmulAlgo_t *algorithm, size_t first,
                                     int64_t count, CUgraphExec *graph);

enum { GRAPH_RINGS = 3, GRAPHS_PER_RING = 32, GRAPH_MAX_PRODUCTS = 64 };

/* A ring holds graphs with the same number of products, on different copies of the operands. They
 * are launched in turn. */
typedef struct graph_ring {
    CUgraphExec graphs[GRAPHS_PER_RING];
    size_t count, next;
} graph_ring;

/* The rings have different lengths, down to one product. Any number of products can therefore be
 * launched without building a graph while the timer runs. */
typedef struct cublas_graphs {
    graph_ring rings[GRAPH_RINGS];
} cublas_graphs;

/* `self` must start zeroed. Call cublas_graphs_clear even if this fails. */
MUST_CHECK status cublas_graphs_build(cublas_graphs *self, const cublas_product *product,
                                      const cublasLtMatmulAlgo_t *algorithm);
MUST_CHECK status cublas_graphs_launch(cublas_graphs *self, stream *queue, int64_t count);
MUST_CHECK status cublas_graphs_clear(cublas_graphs *self);
