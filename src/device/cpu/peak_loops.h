/* The register-only loops that cpu_peak times. They are assembly, so that no compiler, option or
 * sanitizer changes what is counted. */
#pragma once

#include "base/dtype.h"

typedef struct peak_loop {
    void (*run)(long rounds); /* one round or more */
    int operations;           /* in a round; a multiply-add is two */
} peak_loop;

enum { PEAK_LOOPS_MOST = 2 };

/* The loops that may be this CPU's fastest for `type`. Returns how many. */
int peak_loops_for(dtype type, peak_loop loops[PEAK_LOOPS_MOST]);
