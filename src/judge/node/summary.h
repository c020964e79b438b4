/* Writes the line that ends an acceptance run. It is short enough to be a scheduler's drain
 * reason. */
#pragma once

#include "record/run.h"

enum { SUMMARY_MAX_BYTES = 80 };

/* Sets the short text that stands for a finding in that line. If the finding has a device, the text
 * continues a sentence that starts with the device's id: "has fallen off the bus". What matters
 * least goes last, in brackets or after a colon, since it is dropped if the line is too long. A
 * finding without such a text is shown by the first clauses of its message. */
void summary_set_brief(finding *self, const char *format, ...) PRINTF_LIKE(2, 3);
/* Returns that sentence for one finding, at any length. The caller frees it. */
char *summary_of_finding(const finding *self);
/* Returns an error without the context in front of it and the remedy after it: "out of memory". The
 * caller frees it. */
char *summary_root_cause(const char *error);
/* Cuts the text to `room` bytes by dropping whole clauses. If even the first is too long, it is cut
 * at the end of a word if one is near, and never inside a character. */
void summary_shorten(char *text, size_t room);
/* Returns the run's verdict with the first reason for it. The caller frees the line. */
char *summary_of(const run *record);
