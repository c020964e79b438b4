/* Whether MPI loads, for `devices`. It is not started. The caller frees the description; the error
 * says how to get the library. */
#pragma once

#include "base/status.h"

MUST_CHECK status mpi_probe(char **description);
