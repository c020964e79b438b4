/* Draws the lines that end the overview: one for each device, with its rates. */
#pragma once

#include "record/run.h"
#include "report/layout/page.h"

/* Draws nothing unless the run is an overview. */
void overview_draw_rates(const run *record, page *target);
