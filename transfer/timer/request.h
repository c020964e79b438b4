/* Carries out the `timer` command. */
#pragma once

#include "measure/context.h"

/* Tests each device's timer against a kernel of each length in `durations`, a list of seconds. */
MUST_CHECK status timer_measure(measure_context *context, const json_t *durations);
