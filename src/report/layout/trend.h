/* Lays out the run that `trend` makes. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

/* Returns the report's only run if that is a trend, and otherwise NULL. */
const run *trend_run(const run *const *runs, size_t count);
/* Draws the table of devices and the figures by date. A page of limited width gets only the first
 * devices, with their latest runs. */
void trend_draw_tables(const run *record, page *target);
