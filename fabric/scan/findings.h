/* Turns a survey into a run's findings. Each source file that starts with "findings_" holds one of
 * the parts that are declared here. */
#pragma once

#include "fabric/scan/survey.h"

/* These are about the hosts, or their single rails, that the pairs found slow or corrupting. */
void findings_of_hosts(const survey *self, run *into);
/* These are about the links and the groups of one rail. */
void findings_of_links(const survey *self, int rail, run *into);
/* These are about the rails as a whole, and about what they could not decide. */
void findings_of_rails(const survey *self, run *into);
/* These are about each host's all-reduce and the whole job's. */
void findings_of_sums(const survey *self, run *into);
/* Tells whether one of those rates is low enough to be measured again. */
bool findings_doubt_host_sums(const survey *self);
bool findings_doubt_job_sum(const survey *self);
