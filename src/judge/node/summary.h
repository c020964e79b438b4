/* Writes the line that ends an acceptance run. It is short enough to be a scheduler's drain
 * reason. */
#pragma once

#include "record/run.h"

enum { SUMMARY_MAX_BYTES = 80 };

/* Sets the short text that stands for a finding in that line. Without one, the finding's message is
 * cut to fit. */
void summary_set_brief(finding *self, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns the run's verdict with the first reason for it. The caller frees the line. */
char *summary_of(const run *record);
