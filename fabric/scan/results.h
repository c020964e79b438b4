/* Turns a survey into a run's results and details. */
#pragma once

#include "fabric/scan/survey.h"

#define KEY_REFERENCES "references"

/* Adds a result for each rail, one for the hosts' sums and one for the whole job's. Each starts as
 * a copy of `form`, whose status and reason stay in those that are unfinished. */
void results_add(const survey *self, const result *form, run *into);
/* Adds the job's hosts, every pair's rate, and each host's best rates for the heat map. */
void results_add_details(const survey *self, run *into);
