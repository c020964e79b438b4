/* Chooses an algorithm by racing the heuristic's candidates. A GPU slows as it warms, so each round
 * times them forwards and then backwards, and the slower half is dropped. The heuristic's favourite
 * stays in to the end, and wins a tie: noise should not change the kernel from run to run. */
#pragma once

#include "gemm/engines/cuda/cublas_product.h"

typedef struct cublas_choice {
    cublasLtMatmulAlgo_t algorithm;
    int place;   /* in the heuristic's list, from 1 */
    int offered; /* the length of that list */
    int usable;  /* those that have not given wrong results or failed to launch */
    int timed;   /* how many were raced; 0 if there was no race */
} cublas_choice;

/* Loads the GPU for about `seconds` at most, or two products if those take longer. An algorithm
 * that fails to launch is left out, with a warning in `notes`. The algorithm has run when any of
 * these functions returns. */
MUST_CHECK status cublas_tune(const cublas_product *product, bool through_graphs, double seconds,
                              result *notes, cublas_choice *choice);
/* Takes the algorithm at that place without a race. If it has been dropped, `choice` is left as it
 * was. */
MUST_CHECK status cublas_tune_pinned(const cublas_product *product, int64_t place,
                                     cublas_choice *choice);
/* Replaces the winner of a race by the algorithm at that place, unless that one cannot be used. */
MUST_CHECK status cublas_tune_adopt(const cublas_product *product, int place, result *notes,
                                    cublas_choice *choice);
/* Takes the first algorithm that launches, other than the one at that place. */
MUST_CHECK status cublas_tune_other(const cublas_product *product, int place,
                                    cublas_choice *choice);
