/* How a command runs as a job of several processes: it joins the other ranks, agrees with them on
 * each step before measuring, and leaves with them. Without a launcher, the process is alone, and
 * each step only passes its own outcome on. All of this is for the main thread. */
#pragma once

#include "fabric/job/placement.h"
#include "measure/context.h"
#include "thread/watchdog.h"

/* Whether this process is a rank other than 0, which prints and saves nothing. */
bool agreement_is_silent(void);
/* Starts MPI, if there is a launcher. Call it before any other thread has started. */
MUST_CHECK status agreement_join(void);

/* Every rank calls these four in the same order, and gets the same outcome. */

/* Gives the error of the lowest rank whose `own` outcome is one. */
MUST_CHECK status agreement_reach(status own);
/* Gives a usage error if the ranks differ in version, or in `options`, which is {name: value}. */
MUST_CHECK status agreement_compare(const json_t *options);
/* Selects the devices, and refuses a mixture of the CPU and GPUs. `what` runs on them: "ranks". */
MUST_CHECK status agreement_select_devices(measure_context *context, const char *what);
/* Chooses this rank's device among the `visible` ones. Only for a process that has joined a job. */
MUST_CHECK status agreement_place(const device_list *visible, placement *placed);

/* Runs the job's exchanges on a worker. `argument` must not be on the stack, because a worker that
 * hangs is left behind and may still use it. Only for a process that has joined a job. */
MUST_CHECK status agreement_exchange(worker_job *job, void *argument);

/* Call this after each case. It stops the job if this rank failed before the case began, because
 * the other ranks are waiting for it inside that case. */
void agreement_check_case(const result *ended);
/* Gives the status that the feature should return in place of `outcome`. An alarm becomes a
 * finding, and only rank 0 reports an error. It also lists the job's hosts in the run. */
MUST_CHECK status agreement_conclude(const measure_context *context, status outcome);
/* Ends the job, after the report is out, and returns the exit code that the ranks agree on. If the
 * job cannot end cleanly, it ends the process itself. */
int agreement_leave(const measure_context *context, int exit_code);
