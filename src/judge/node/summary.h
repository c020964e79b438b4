/* The one line that ends an acceptance run, short enough to be a scheduler's drain reason. */
#pragma once

#include "record/run.h"

enum { SUMMARY_MAX_BYTES = 80 };

/* The words that stand for a finding in that line; without them, its message is cut to fit. */
void summary_set_brief(finding *self, const char *format, ...) PRINTF_LIKE(2, 3);
/* The run's verdict, and the first thing that brought it about. The caller frees it. */
char *summary_of(const run *record);
