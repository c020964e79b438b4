/* The `timer` command's work. */
#pragma once

#include "measure/context.h"

/* Holds each device's timer against a kernel of each length in `durations`, a list of seconds. */
MUST_CHECK status timer_measure(measure_context *context, const json_t *durations);
