/* The inner loops of packing. Strides are in bytes. */
#pragma once

#include "gemm/engines/native/pack.h"

/* Turns a block into words, and keeps its orientation: a row of `to` is a line if the block is
 * stored along K, or else a step. */
void words_convert(block from, char *to, size_t stride);
void words_transpose(const char *from, size_t from_stride, size_t rows, size_t columns,
                     size_t word_bytes, char *to, size_t to_stride);

#ifdef __x86_64__
/* The same for 4-byte words, on whole vectors of them only: a row's length, and both sides of a
 * transposition, are multiples of this. AVX-512 would add nothing to loops that wait for memory. */
enum { AVX2_WORDS = 8 };
void words_convert_avx2(block from, char *to, size_t stride);
void words_transpose_avx2(const char *from, size_t from_stride, size_t rows, size_t columns,
                          char *to, size_t to_stride);
#endif
