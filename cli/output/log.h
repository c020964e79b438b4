/* Writes what a run leaves on standard error: its faults, its warnings and its progress. */
#pragma once

#include "measure/runner.h"
#include "record/run.h"

/* Writes a fault as it happens, with its UTC time. */
void log_finding(const finding *found);
typedef enum brief_form {
    BRIEF_EACH_DEVICE,
    BRIEF_FIRST_DEVICE, /* Other devices with the same fault get no line. */
    BRIEF_PINNED,       /* The line stays in the terminal's live view, and is erased with it. */
} brief_form;
/* Writes it in one short line, and only once for a device, a verdict and a cause. */
void log_finding_briefly(const finding *found, brief_form form);
/* These three are for the end of a run. The first writes those of the run's first `count` findings
 * that were not written as they happened. The others write the results' warnings, and their errors
 * and wrong answers. */
void log_remaining_findings(const run *record, size_t count);
void log_warnings(const run *record);
void log_errors(const run *record);
/* Frees the memory of what has been written. */
void log_forget(void);
/* Says that the command `name` has started, and then writes the live line of each case once a
 * minute, however often it is called. It takes the place of the live view when standard error is
 * not a terminal. */
void log_progress(const char *name, const case_view *views, size_t count);
