/* How every run ends: its verdict, and the exit code. `measures` says whether the command measures,
 * or only reads files or lists devices. */
#pragma once

#include "record/run.h"

/* Sets the verdict, given the `outcome` of the command's work. An error becomes a finding, and so
 * does a signal that was caught. Returns that error, or STATUS_OK. */
status conclusion_reach(run *record, bool measures, status outcome);
/* Adds a finding for an error that came later, such as a failed save, and sets the verdict
 * again. */
void conclusion_add_error(run *record, bool measures, status error);
/* The exit code for the worst verdict among the run and the `loaded` ones, unless a signal was
 * caught. A run whose report was not `delivered` is at best incomplete. */
int conclusion_exit_code(const run *record, const run_list *loaded, bool delivered);
