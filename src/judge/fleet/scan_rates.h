/* What a saved scan says of each host's rate. A scan of slow hosts alone finds them all alike, so a
 * later scan clears a slow finding only by reaching the limit that the earlier one missed. */
#pragma once

#include "record/run.h"

/* Returns a new object with each host's best rate in a result of the run. It is empty unless the
 * result is a scan's, of the pairs on one rail. */
json_t *scan_rates_by_host(const run *record, const result *measured);
/* Returns the rate that a later run must reach in the case of this result to clear the finding, or
 * NaN if repeating the case is enough. */
double scan_rate_to_clear(const run *record, const result *measured, const finding *found);
