/* Measures the CPU's peak with a loop of multiply-adds that uses only registers. */
#pragma once

#include "base/dtype.h"

/* Returns the peak in G(FL)OP/s on `threads` threads, or NaN if it cannot be measured. It uses the
 * CPU's best vector instruction for `type`, or the f32 one if a 16-bit type has none, and takes
 * about 0.1 s. No more threads are used than the calling thread has cores. A matrix unit (AMX, SME)
 * can exceed this peak. */
double cpu_peak_gflops(dtype type, int threads);
/* Returns whether the CPU has a bf16 instruction that is clearly faster than its f32 one. The first
 * call takes about 10 ms to time them. */
bool cpu_bf16_is_fast(void);
