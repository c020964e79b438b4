/* A job is the set of processes that measure together. It is the ranks of MPI once job_join has
 * succeeded, and otherwise this process alone. Every process makes the exchanges below in the same
 * order, from a worker. They end with STATUS_STOPPED when the status table raises its alarm. */
#pragma once

#include "fabric/job/heartbeat.h"

/* Call this from the main thread. Some launchers do not give the job's size. If MPI then finds only
 * one rank, MPI is ended at once, and this process goes on alone. */
MUST_CHECK status job_join(const launcher *launched);

rank_status *job_rank_status(void); /* NULL without MPI */
int job_rank(void);
int job_size(void);
const char *job_library(void); /* "Open MPI v4.1.4", or NULL */

/* Replaces each value by its maximum among the processes. */
MUST_CHECK status job_max(double *values, int count);
/* A new list of every process's value, by rank. Takes over `own`. */
MUST_CHECK status job_gather(json_t *own, json_t **all);
/* The same for lists, which are joined into one. */
MUST_CHECK status job_concatenate(json_t *own, json_t **all);
/* Gives every process the same outcome: the error of the lowest rank that has one. */
MUST_CHECK status job_agree(status own);
/* Polls until the channel's operation has ended. Any thread may call it. */
MUST_CHECK status job_await(mpi_channel channel, const char *call);
