/* Lays out the sign-off that `compare` makes. The layout's only run must have one; see
 * sign_off_run. */
#pragma once

#include "report/layout/layout.h"

/* Returns the title, which belongs to the run. */
const char *sign_off_title(const run *record);
/* Draws the title, the count of accepted nodes, the rejected nodes, the criteria, what was left
 * unchecked, the accepted nodes and the other warnings. */
void sign_off_draw(layout *self);
/* Draws the tables that go with the distributions. */
void sign_off_draw_tables(layout *self);
/* Draws both of those, and ends with the verdict. */
void sign_off_draw_whole(layout *self);
