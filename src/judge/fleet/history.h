/* Applies the one rule for history: what a run found stands until the same device meets the same
 * demands, at least as hard, in a run that is credibly later. */
#pragma once

#include "judge/fleet/fleet.h"

/* Call this after the last fleet_add. It moves the faults that no longer stand to `cleared`, and
 * keeps one sample for each device and case, and one setting for each device and name. It sorts the
 * faults by place, the samples by group, the settings by model, name and value, and the products by
 * recipe. Older products stay, since they may have other seeds. The outcome does not depend on the
 * order in which the runs were added. */
void history_settle(fleet *self);
/* Lists the faults that no longer stand, and the cards that were replaced. */
void history_show(const fleet *self, run *into);
