/* Gathers the data for the report's pictures, which the scripts draw. */
#pragma once

#include "report/layout/layout.h"

/* Returns a new object of lists: groups (see record/groups.h), shares, sweeps, matrices, histories,
 * versus, rooflines, and the faults and nodes that the heat map marks. */
json_t *pictures_of(const layout *report);

/* Returns a new list of the first devices of a trend, each with its rows by date. */
json_t *trends_of(const layout *report);

/* Returns a new list with a roofline for each model that has both a measured product and a measured
 * memory bandwidth. */
json_t *rooflines_of(const layout *report);
