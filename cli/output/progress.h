/* What standard error shows while cases run, if it is a terminal: a bar and each case's live line,
 * redrawn in place. Only the main thread draws. */
#pragma once

#include "measure/runner.h"

void progress_draw(size_t done, size_t total, const case_view *views, size_t count);
void progress_erase(void);
/* Adds a line that every later drawing has at its top, until progress_unpin frees them all. */
void progress_pin(const char *line);
void progress_unpin(void);
/* Returns a case's live line, with its device's state, for the caller to free. It is NULL if there
 * is nothing to say. */
char *progress_line(const case_view *view);
