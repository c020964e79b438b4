/* Rearranges operands into the rows and panels of words that the microkernels read. */
#pragma once

#include "gemm/engines/native/words.h"

/* For A: each line's words in order, with lines `stride` bytes apart. */
void pack_rows(block from, char *to, size_t stride);
/* For B: panels of `width` lines (a power of two), `stride` bytes apart, each holding its lines'
 * words step after step. Zeros complete the last panel. */
void pack_panels(block from, size_t width, char *to, size_t stride);
