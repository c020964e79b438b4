/* Names the runs whose dates cannot be believed, and the hosts and GPUs with no recent run. */
#pragma once

#include "judge/fleet/fleet.h"

/* These are the causes of its findings. */
#define AGES_OLD_RUN "old_run"
#define AGES_FUTURE_DATE "future_date"
#define AGES_NO_DATE "no_date"
#define AGES_CAUSES AGES_OLD_RUN "," AGES_FUTURE_DATE "," AGES_NO_DATE

/* A host or a GPU fails if its newest run is older than `max_age` seconds. If that is NaN, one
 * whose newest run is far older than the rest gets a warning. The fleet must be settled. */
void ages_report(const fleet *self, double max_age, run *into);
