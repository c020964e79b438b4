/* Writes the lines that a long run leaves on standard error, each with its UTC time. */
#pragma once

#include "measure/runner.h"
#include "record/run.h"

/* Writes a fault as it happens. */
void log_finding(const finding *found);
/* Writes the live line of each case once a minute, however often it is called. It takes the place
 * of the live view when standard error is not a terminal. */
void log_progress(const case_view *views, size_t count);
