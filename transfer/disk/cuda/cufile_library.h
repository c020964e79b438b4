/* Loads cuFile and opens its driver, which all the queues of the process share. */
#pragma once

#include "base/status.h"
#include "transfer/disk/cuda/cufile_api.h"

#include <stdbool.h>

/* This is valid once cufile_acquire has succeeded. */
extern cufile_api cufile;

/* Loads the library without opening the driver. The description has its version and path, and the
 * caller frees it. */
MUST_CHECK status cufile_probe(char **description);
/* The first caller opens the driver, and the last to release it closes it. */
MUST_CHECK status cufile_acquire(void);
MUST_CHECK status cufile_release(void);

/* Turns cuFile's error into a status whose text names the call. The status is STATUS_UNSUPPORTED if
 * the node's set-up is the cause. */
MUST_CHECK status cufile_check(cufile_error error, const char *call);
/* Counts the reads and writes so far on all GPUs. The counts are zero if this cuFile has no
 * counters, or if their layout is unknown. */
MUST_CHECK status cufile_count(cufile_counts *counts);
