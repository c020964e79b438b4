/* How a run of `check` or `burn` ends. */
#pragma once

#include "record/run.h"

/* Once the verdict is set: gives the run its one-line summary, and the command that repeats it. */
void accept_summarize(run *record);
/* Returns one finding in the form of that line, in at most `room` bytes. The caller frees it. */
char *accept_describe_briefly(const finding *found, size_t room);
