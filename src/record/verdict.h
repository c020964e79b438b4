/* From results and findings to the run's verdict, and from that to the exit code. */
#pragma once

#include "record/run.h"

/* The highest verdict among results and findings; a result's warning gives warn. With
 * `must_measure`, a run in which nothing was measured is incomplete. */
verdict verdict_of(const run *record, bool must_measure);
int verdict_exit_code(verdict outcome);
