/* Lays out the sign-off that `compare` makes. The run must have one; see sign_off_run. */
#pragma once

#include "record/sign_off.h"
#include "report/layout/page.h"

/* Returns the title, which belongs to the run. */
const char *sign_off_title(const run *record);
/* Draws the title, the count of accepted nodes, the rejected nodes, the criteria, what was left
 * unchecked, the accepted nodes and the other warnings. */
void sign_off_draw(const run *record, page *target);
/* Repeats the count on a terminal, which has scrolled past the opening by the end. */
void sign_off_draw_reminder(const run *record, page *target);
