/* Whether the run is to stop: because of a signal, the deadline, or a reason found elsewhere. All
 * but stop_arm are safe from any thread. */
#pragma once

#include "base/status.h"

/* watchdog_start calls this. `deadline` is seconds from now, 0 for none. Catches SIGINT, SIGTERM
 * and SIGHUP, and turns SIGPIPE and SIGXFSZ into failed writes. */
MUST_CHECK status stop_arm(double deadline);
/* Stops the run as a deadline would, for a reason such as a silent rank. Only the first reason is
 * kept. */
void stop_request(const char *reason);

/* Why the run is to stop; NULL if it is not. */
const char *stop_reason(void);
/* When that was first noticed, by clock_now. It means nothing while there is no reason. */
double stop_time(void);
/* The signal that was caught, or 0. */
int stop_signal(void);
/* The seconds that the deadline gave the whole run; 0 if there is none. */
double stop_seconds_allowed(void);
/* Seconds to the deadline; infinity if there is none. */
double stop_seconds_left(void);
