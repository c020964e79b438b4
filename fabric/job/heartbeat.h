/* The thread that starts MPI, ends it, and in between carries each rank's entry of the status table
 * to rank 0 and back, with any alarm. It takes no part in collectives, so it goes on while they are
 * stuck. There is one a process. */
#pragma once

#include "fabric/job/launcher.h"
#include "fabric/job/mpi_module.h"
#include "fabric/job/rank_status.h"

/* From a worker. Waits until MPI has started and agrees with the launcher. The status table lasts
 * as long as the process. */
MUST_CHECK status heartbeat_start(const launcher *launched, mpi_facts *facts, rank_status **ranks);

typedef struct job_exit {
    int exit_code; /* rank 0's; -1 if it never came */
    bool clean;    /* MPI has ended; otherwise the process must end by _exit */
} job_exit;

/* From the main thread, last of all. Rank 0 sends its exit code and the others wait for it: the
 * launcher kills the job once any rank fails, and must not do so before the report is out. */
job_exit heartbeat_finish(int exit_code);
