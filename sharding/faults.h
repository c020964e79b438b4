/* Gathers the errors of one task from all ranks, and decides which ranks to blame. A fault is
 * {rank, host, device, name, status, error}. */
#pragma once

#include "fabric/job/rank_threads.h"
#include "record/result.h"

/* Runs a task that involves no other rank, and gives a new list of the whole job's faults, by
 * rank. */
MUST_CHECK status faults_of_task(rank_threads *threads, rank_slot *const *slots, int count,
                                 rank_task *task, json_t **faults);

/* The functions below give the same status in every process, and list the ranks that they blame in
 * `details.blamed`. */

/* Gives the status of the most severe fault, or STATUS_OK if there is none. */
MUST_CHECK status faults_conclude(const json_t *faults, int ranks, result *into);
/* Does the same for the checks of the sums and of the partial products. One wrong partial product
 * spoils every rank's sum, so the partial products decide which rank is blamed. */
MUST_CHECK status faults_conclude_checks(const json_t *of_sums, const json_t *of_partials,
                                         int ranks, result *into);
/* Does the same for faults of the sums, when the partial products could not be checked. */
MUST_CHECK status faults_conclude_unexplained(const json_t *of_sums, result *into);
