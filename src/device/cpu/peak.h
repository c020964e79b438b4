/* The CPU's ceiling, measured by a loop of multiply-adds that never leaves the registers. */
#pragma once

#include "base/dtype.h"

/* G(FL)OP/s on `threads` threads with the best vector instruction that the CPU has for `type`: the
 * f32 one where a 16-bit type has none. Takes about 0.1 s. NaN if it cannot be measured.
 * Threads beyond the calling thread's cores add nothing. A matrix unit (AMX, SME) can exceed it. */
double cpu_peak_gflops(dtype type, int threads);
/* Whether the CPU has a bf16 instruction that clearly beats its f32 one. Timed once, in 10 ms. */
bool cpu_bf16_is_fast(void);
