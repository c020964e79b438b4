/* How a run of `check` or `burn` ends. */
#pragma once

#include "record/run.h"

/* Once the verdict is set: gives the run its one-line summary, and the command that repeats it. */
void accept_summarize(run *record);
