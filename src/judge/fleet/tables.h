/* Builds the tables and the summary that a comparison shows beside its findings. */
#pragma once

#include "judge/fleet/findings.h"

/* Adds tables of each group's median, spread and slowest members. All the members go in the
 * details, for the pictures. */
void compare_show_groups(const fleet *runs, const spread *spreads, run *into);
/* Takes ownership of the rows from fleet_report_drift. The first few become a table, and all of
 * them go in the details. */
void compare_show_drift(json_t *rows, run *into);
/* Call this after the last finding. It sorts the findings by host, and adds the table of failing
 * hosts and the summary. */
void compare_show_failing(const fleet *runs, run *into);
