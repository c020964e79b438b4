/* Converts arrays from one element type to another, with the CPU's vector instructions. */
#pragma once

#include "base/dtype.h"

/* Converts f16 or bf16 to float. */
void convert_widen(dtype type, const void *from, float *to, size_t count);
/* Convert any type to double, and back. */
void convert_load(dtype type, const void *from, double *to, size_t count);
void convert_store(dtype type, const double *from, void *to, size_t count);
