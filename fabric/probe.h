/* Loads MPI without starting it, for the `devices` command. The caller frees the description. An
 * error says how to get the library. */
#pragma once

#include "base/status.h"

MUST_CHECK status mpi_probe(char **description);
