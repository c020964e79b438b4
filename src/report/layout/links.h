/* Arranges the pairs that a scan measured as matrices of host by host. A matrix has a limited
 * number of hosts. If the scan had more, it shows those of the worst pairs. */
#pragma once

#include "report/layout/layout.h"

/* Returns the report's only run if it has measured pairs of hosts, and otherwise NULL. */
const run *links_run(const layout *report);
/* Returns a new list with a matrix for each rail, in the form that section_matrices gives. Each
 * also has the rail's usual rate as its "median". */
json_t *links_matrices(const run *record);
/* Draws the hosts to exclude. */
void links_draw_exclusions(const run *record, page *target);
/* Draws one matrix as a table, with each pair's lowest rate on any rail. */
void links_draw_matrix(const run *record, page *target);
