/* What standard error shows while cases run: on a terminal, a bar and each case's live line,
 * redrawn in place; elsewhere nothing. Only the main thread draws. */
#pragma once

#include "measure/runner.h"

void progress_draw(size_t done, size_t total, const case_view *views, size_t count);
void progress_erase(void);
