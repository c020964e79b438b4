/* Derives a run's verdict from its results and findings, and the exit code from the verdict. */
#pragma once

#include "record/run.h"

/* Returns the worst verdict among the results and findings. A result with a warning counts as warn.
 * With `must_measure`, a run in which nothing was measured is incomplete. */
verdict verdict_of(const run *record, bool must_measure);
int verdict_exit_code(verdict outcome);
