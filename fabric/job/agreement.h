/* The shard command under a launcher: joining the other ranks, and leaving with them. */
#pragma once

#include "cli/session.h"
#include "fabric/job/placement.h"

/* Whether this process is a rank other than 0, which prints and saves nothing. */
bool agreement_is_silent(void);
/* Starts MPI, if there is a launcher, and has the session end the job after its report. */
MUST_CHECK status agreement_join(session *self);

/* Every rank calls these in the same order, and gets the same outcome. Without a launcher the first
 * two only pass it on. */
MUST_CHECK status agreement_reach(status own);
/* A usage error if the ranks differ in version, or in options that shape the cases. */
MUST_CHECK status agreement_compare(const session *self, status own);
MUST_CHECK status agreement_place(const session *self, placement *placed);

/* After a case: stops the job if this rank never entered it, since the others wait there. */
void agreement_check_case(const result *ended);
/* What the command returns: an alarm becomes a finding, and only rank 0 tells of an error. */
MUST_CHECK status agreement_conclude(session *self, status outcome);
