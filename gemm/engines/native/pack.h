/* Rearranges operands into the rows and panels of words that the microkernels read. */
#pragma once

#include "gemm/engines/native/words.h"

/* Packs a block of A. Each line's words are stored in order, and lines are `stride` bytes apart. */
void pack_rows(block from, char *to, size_t stride);
/* Packs a block of B into panels of `width` lines, which must be a power of two. Panels are
 * `stride` bytes apart. Each holds the first word of all its lines, then the second, and so on. The
 * last panel is padded with zeros. */
void pack_panels(block from, size_t width, char *to, size_t stride);
