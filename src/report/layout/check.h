/* Draws the answer of a check on one screen: a grid of devices against tests, and the faults. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

/* Returns the run if it is the only one and is a check that measured, and otherwise NULL. */
const run *check_run(const run *const *runs, size_t count);
/* Returns a text such as "quick check of 8 x NVIDIA H200". The caller frees it. */
char *check_describe(const run *record);
/* Draws the grid, then the tests of all the GPUs together, and then how to read them. */
void check_draw_grid(const run *record, page *target);
/* Draws each fault once, the worst first. Warnings, errors and skipped tests are among them. A page
 * that is not brief has the table of findings, so it gets only those three here. */
void check_draw_faults(const run *record, page *target);
