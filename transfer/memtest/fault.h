/* Runs a sweep of the memory under test, and reports any fault that it finds. */
#pragma once

#include "measure/benchmark.h"
#include "transfer/memtest/region.h"

/* Sweeps the range, and gives STATUS_WRONG if a word is wrong. The fault is published as soon as it
 * is seen. The rest of the range is then swept to count the wrong words, and the test is run again
 * to learn whether the fault repeats. `pass` counts from 1. */
MUST_CHECK status fault_search(trial *subject, const region *memory, const memtest_sweep *sweep,
                               region_range range, int64_t pass);
