/* The benchmark that tests the timer against work of known length. Its one parameter is
 * `duration`, in seconds. A timer that is off gives a result that is not verified, with a
 * warning. */
#pragma once

#include "measure/benchmark.h"

extern const benchmark timer_benchmark;
