/* What went wrong on which ranks in one task, as every process comes to know it, and who is to
 * blame. A fault is {rank, host, device, name, status, error}. */
#pragma once

#include "fabric/job/rank_threads.h"
#include "record/result.h"

/* Has each thread do the task apart, and gives a new list of the whole job's faults, by rank. */
MUST_CHECK status faults_of_task(rank_threads *threads, rank_slot *const *slots, int count,
                                 rank_task *task, json_t **faults);

/* These give the same outcome in every process, and list whom they blame in `details.blamed`. */

/* The gravest of the faults, or STATUS_OK for none. */
MUST_CHECK status faults_conclude(const json_t *faults, int ranks, result *into);
/* The same for the checks of the sum and of the partial products. A wrong partial product spoils
 * every rank's sum, so it alone says who was wrong. */
MUST_CHECK status faults_conclude_checks(const json_t *of_sums, const json_t *of_partials,
                                         int ranks, result *into);
/* For faults of the sums, where the partial products could not be checked. */
MUST_CHECK status faults_conclude_unexplained(const json_t *of_sums, result *into);
