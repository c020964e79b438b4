/* Draws the run of `versus`, from the tables of record/versus.h. */
#pragma once

#include "report/layout/layout.h"

/* Returns the report's run if it is a lone run of `versus`, and otherwise NULL. */
const run *versus_run(const layout *report);

/* Draws what A and B are. */
void versus_draw_sides(const run *record, page *target);
/* Draws the cases, their means, and the cases that only one side has. */
void versus_draw_cases(const run *record, page *target);
/* Draws the sentence. A verdict is shown only if the run is incomplete. */
void versus_draw_closing(const run *record, page *target);

/* Returns a new list with a [label, ratio, low, high, per watt, whether level] for each case. It is
 * empty for any other report. */
json_t *versus_picture(const layout *report);
