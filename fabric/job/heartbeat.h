/* Each process has one heartbeat thread, which starts and ends MPI. In between, it sends this
 * rank's status and any alarm to rank 0, which sends its own to every rank. The thread takes no
 * part in collectives, so heartbeats go on while a collective is stuck. */
#pragma once

#include "fabric/job/launcher.h"
#include "fabric/job/mpi_module.h"
#include "fabric/job/rank_status.h"

/* Call this from a worker. It waits until MPI has started, and fails if MPI's rank or size differs
 * from the launcher's. The status table lasts as long as the process. */
MUST_CHECK status heartbeat_start(const launcher *launched, mpi_facts *facts, rank_status **ranks);

typedef struct job_exit {
    int exit_code; /* rank 0's; -1 if it never came */
    bool clean;    /* MPI has ended; otherwise the process must end by _exit */
} job_exit;

/* The main thread calls this last of all. Rank 0 sends its exit code, and the others wait for it.
 * The launcher kills the job once any rank fails, which must not happen before the report is
 * out. */
job_exit heartbeat_finish(int exit_code);
