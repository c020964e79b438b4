/* What a comparison shows beside its findings. */
#pragma once

#include "judge/fleet/findings.h"

/* Each group's median, spread and worst members as tables, and all its members for the pictures. */
void compare_show_groups(const fleet *runs, const spread *spreads, run *into);
/* Takes over the rows of fleet_report_drift: the first as a table, all of them in the details. */
void compare_show_drift(json_t *rows, run *into);
/* After the last finding: puts them in the order of their hosts, and adds a row for each failing
 * host and the summary. */
void compare_show_failing(const fleet *runs, run *into);
