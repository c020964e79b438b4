/* Names the runs whose dates cannot be believed, and the hosts and GPUs with no recent run. */
#pragma once

#include "judge/fleet/fleet.h"

/* A host or a GPU fails if its newest run is older than `max_age` seconds. If that is NaN, one
 * whose newest run is far older than the rest gets a warning. The fleet must be settled. */
void ages_report(const fleet *self, double max_age, run *into);
