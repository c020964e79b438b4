/* Names who is at fault when a scan stops moving. The job's alarm names one rank at most, and only
 * rank 0 can see more: which hosts are silent, and which pairs never ended their exchange. */
#pragma once

#include "fabric/scan/survey.h"

/* Call this on rank 0 as soon as a step has failed, while the status table is fresh. `partners` are
 * those of the ranks in that step, or NULL. Returns whether it added findings, which then replace
 * the alarm's. */
bool stall_report(const survey *self, const int *partners, run *into);
