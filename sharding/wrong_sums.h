/* Decides which ranks to blame when the checks of a sharded product fail. Both functions give the
 * same status in every process, as faults_conclude does. */
#pragma once

#include "fabric/job/faults.h"

/* One wrong partial product spoils every rank's sum, so the partial products decide which rank is
 * blamed. */
MUST_CHECK status faults_conclude_checks(const json_t *of_sums, const json_t *of_partials,
                                         int ranks, result *into);
/* This is for faults of the sums, when the partial products could not be checked. */
MUST_CHECK status faults_conclude_unexplained(const json_t *of_sums, result *into);
