/* How far a correct output may lie from the true product. docs/method.md derives the terms. */
#pragma once

#include "gemm/engines/engine.h"

/* For one element: relative * |c| + spread * sqrt(sum of its squared products) + absolute. */
typedef struct tolerance {
    double relative, spread, absolute;
    double checksum_factor; /* over the root sum of squares of a line's tolerances */
    bool exact;             /* all are 0, and elements are whole numbers */
} tolerance;

tolerance tolerance_of(const gemm_problem *problem, accumulator sums, int partials);
/* `energy` is the sum of the element's squared products. */
double tolerance_of_element(const tolerance *self, double value, double energy);
/* For a weighted sum of `count` elements, from their summed squares and their summed energy. */
double tolerance_of_checksum(const tolerance *self, double squares, double energy, size_t count);
