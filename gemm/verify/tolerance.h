/* Computes how far a correct output may lie from the true product. tolerance.c explains the
 * terms. */
#pragma once

#include "gemm/engines/engine.h"

/* An element c may be off by relative * |c| + spread * norm + absolute. Its norm is the root of the
 * sum of the squares of the K products a * b that it adds up. */
typedef struct tolerance {
    double relative, spread, absolute;
    /* A checksum may be off by this many times the root sum of squares of its elements'
     * tolerances. */
    double checksum_factor;
    bool exact; /* whether every term is 0 and the elements are integers */
} tolerance;

/* `partials` has the same meaning as in a verify_request. */
tolerance tolerance_of(const gemm_problem *problem, accumulator sums, int partials);
/* `product_squares` is the square of the element's norm. */
double tolerance_of_element(const tolerance *self, double value, double product_squares);
/* Returns the tolerance of a checksum of `count` elements. `squares` is the sum of their squares,
 * and `product_squares` the sum of their squared norms. */
double tolerance_of_checksum(const tolerance *self, double squares, double product_squares,
                             size_t count);
