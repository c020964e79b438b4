/* Records a trend's figures in a run; docs/trend.md describes them. */
#pragma once

#include "judge/trend/device.h"

/* Adds the table of devices, the table by date and the details. The devices keep their order, so
 * it is the last that are left out of a table that would be too long. */
void trend_tabulate(const trend *self, const history *runs, run *into);
