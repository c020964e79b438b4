/* Runs of products as CUDA graphs. A call to cuBLASLt costs the host several microseconds, so short
 * products that are launched one by one measure the host. An algorithm must have run once before it
 * is captured. */
#pragma once

#include "device/cuda/gpu.h"
#include "gemm/engines/cuda/cublas_product.h"

/* Whether the call could be short enough to need them. It is judged from the GPU's peaks, not by a
 * clock, so that every run and every GPU of a model is measured the same way. */
bool cublas_graph_is_worthwhile(const device *gpu, const gemm_call *call);

/* What cublas_product_rotate would queue, as a graph that the caller destroys. It is set as soon as
 * it exists, even if its upload to the GPU then fails. */
MUST_CHECK status cublas_graph_build(const cublas_product *product,
                                     const cublasLtMatmulAlgo_t *algorithm, size_t first,
                                     int64_t count, CUgraphExec *graph);

enum { GRAPH_RINGS = 3, GRAPHS_IN_A_RING = 32, GRAPH_LONGEST = 64 };

/* Graphs of one length that take the operands' copies in turn. */
typedef struct graph_ring {
    CUgraphExec graphs[GRAPHS_IN_A_RING];
    size_t count, next;
} graph_ring;

/* Graphs that add up to any number of products, so that none is built while the timer runs. */
typedef struct cublas_graphs {
    graph_ring rings[GRAPH_RINGS];
} cublas_graphs;

/* `self` starts zeroed. Clear it whatever this returns. */
MUST_CHECK status cublas_graphs_build(cublas_graphs *self, const cublas_product *product,
                                      const cublasLtMatmulAlgo_t *algorithm);
MUST_CHECK status cublas_graphs_launch(cublas_graphs *self, stream *queue, int64_t count);
MUST_CHECK status cublas_graphs_clear(cublas_graphs *self);
