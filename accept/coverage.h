/* Says how much of each device a run of `check` has verified. */
#pragma once

#include "record/run.h"

/* Adds the table `coverage`, with a row for each device that was measured. */
void coverage_note(run *record);
