/* Puts what a trend has found into words. */
#pragma once

#include "judge/trend/device.h"

/* Adds the findings about the devices, in their order, then those about the fleet and the files. */
void trend_report(const trend *self, const history *runs, run *into);
/* Describes a loss that a fleet shares. The caller frees the text. */
char *trend_shared_text(const shared_loss *shared);
/* Returns the line that sums the trend up. The caller frees it. */
char *trend_summary(const trend *self, const run *record);
