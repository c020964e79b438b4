/* Writes the result file. */
#pragma once

#include "record/run.h"

#include <stdio.h>

/* Writes one run, or a bundle of several. The caller checks `out` for errors afterwards. */
MUST_CHECK status save_runs(FILE *out, const run *const *runs, size_t count);
