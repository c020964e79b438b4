/* Records what the nodes were held to, by the comparison and by their own runs. */
#pragma once

#include "judge/fleet/compare.h"
#include "judge/fleet/fleet.h"

/* Returns a new object with the criteria of record/sign_off.h. `spreads` are those of
 * fleet_report_outliers, and `baseline` may be NULL. */
json_t *fleet_criteria(const fleet *self, const fleet *baseline, const spread *spreads,
                       const compare_request *asked);
/* Returns a new list of the nodes that are not among the `expected` names. */
json_t *fleet_unlisted(const json_t *nodes, const json_t *expected);
