/* Gathers the errors of one task from all ranks, and decides which ranks to blame. A fault is
 * {rank, host, device, name, status, error}. */
#pragma once

#include "fabric/job/rank_threads.h"
#include "record/result.h"

/* Runs a task that involves no other rank, and gives a new list of the whole job's faults, by
 * rank. */
MUST_CHECK status faults_of_task(rank_threads *threads, rank_slot *const *slots, int count,
                                 rank_task *task, json_t **faults);

status fault_status(const json_t *fault);
/* Returns the first of the most severe faults, or NULL, and counts those that are as severe. */
const json_t *faults_worst(const json_t *faults, int *count);

/* The functions below give the same status in every process, and list the ranks that they blame in
 * `details.blamed`. */

/* Gives the status of the most severe fault, or STATUS_OK if there is none. */
MUST_CHECK status faults_conclude(const json_t *faults, int ranks, result *into);
/* Does the same for a list that is not empty, and blames its ranks even if all failed alike. `what`
 * comes between a rank's name and its error. */
MUST_CHECK status faults_blame_worst(const json_t *faults, const char *what, result *into);
