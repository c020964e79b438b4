/* cuFile's functions, and its driver, which all queues of the process share. */
#pragma once

#include "base/status.h"
#include "transfer/disk/cuda/cufile_api.h"

#include <stdbool.h>

/* Filled once cufile_acquire has succeeded. */
extern cufile_api cufile;

/* Opens the library alone, and gives its version and path, which the caller frees. */
MUST_CHECK status cufile_probe(char **description);
/* The first caller opens the driver, and the last to release it closes it. */
MUST_CHECK status cufile_acquire(void);
MUST_CHECK status cufile_release(void);

/* An error names the call. It is STATUS_UNSUPPORTED if the node's set-up is the cause. */
MUST_CHECK status cufile_check(cufile_error error, const char *call);
/* Transfers so far, both ways and on all GPUs; all zero if this cuFile does not count them,
 * or keeps its counters in a layout that is not known. */
MUST_CHECK status cufile_count(cufile_counts *counts);
