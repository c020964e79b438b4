/* The short, mostly unverified gemm by which a search ranks shapes. Its rates are never reported.
 * A case's settings hold "rest_seconds", for which the device idles after choosing its algorithm,
 * and perhaps "verify"; the time that verification took is then the detail "verify_seconds". */
#pragma once

#include "measure/benchmark.h"

/* From the main thread. */
const benchmark *search_probe_benchmark(void);
