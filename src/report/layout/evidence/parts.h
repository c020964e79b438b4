/* These draw the sections of the evidence on one device. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

/* Draws each fault of the runs once, and then each warning. Returns a new list of the positions of
 * the runs that last showed each of them, the worst first. The warnings count only if there is no
 * fault. */
json_t *evidence_draw_faults(page *target, const run *const *runs, size_t count);
void evidence_draw_counters(page *target, const run *record, const char *detail);
void evidence_draw_rates(page *target, const run *record, const char *detail);
/* Tells whether a rate that the run did not judge is far enough under its siblings' to mention. */
bool evidence_has_unjudged_shortfall(const run *record);
