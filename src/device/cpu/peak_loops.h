/* The register-only loops that cpu_peak_gflops times. They are written in assembly, so that no
 * compiler, option or sanitizer changes the work that is counted. */
#pragma once

#include "base/dtype.h"

typedef struct peak_loop {
    void (*run)(long rounds); /* `rounds` must be at least 1 */
    int operations;           /* in one round; a multiply-add counts as two */
} peak_loop;

enum { PEAK_LOOPS_MOST = 2 };

/* Gives the loops that may be this CPU's fastest for `type`, and returns how many there are. */
int peak_loops_for(dtype type, peak_loop loops[PEAK_LOOPS_MOST]);
