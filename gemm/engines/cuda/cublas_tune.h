/* Chooses an algorithm by a race among those that cuBLASLt's heuristic offers. A GPU slows down as
 * it warms up, so each round times the candidates in order and then in reverse. The slower half is
 * eliminated after each round. The heuristic's first choice stays in until the end and wins a tie,
 * so that noise does not change the kernel from run to run. */
#pragma once

#include "gemm/engines/cuda/cublas_product.h"

typedef struct cublas_choice {
    cublasLtMatmulAlgo_t algorithm;
    int place;   /* its position in the heuristic's list, from 1 */
    int offered; /* the length of that list */
    int usable;  /* how many of those have neither given wrong results nor failed to launch */
    int timed;   /* how many were raced; 0 if there was no race */
} cublas_choice;

/* Runs the race. It keeps the GPU busy for at most about `seconds`, or for two products if those
 * take longer. An algorithm that fails to launch is left out, with a warning in `notes`. Each of
 * these four functions has run the chosen algorithm at least once when it returns. */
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
