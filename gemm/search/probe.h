/* A probe is the short gemm by which a search ranks shapes. Most probes are not verified, so their
 * rates are never reported. */
#pragma once

#include "measure/benchmark.h"

/* How long the device idles after choosing its algorithm. */
#define SETTING_REST_SECONDS "probe_rest_seconds"
/* A flag. The result's details then say how long the verification took. */
#define SETTING_VERIFY "verify"
#define KEY_VERIFY_SECONDS "verify_seconds"

/* Call it from the main thread. */
const benchmark *search_probe_benchmark(void);
