/* Whether sharding's libraries load, for `devices`. Neither is started. The caller frees the
 * description; the error says how to get the library. */
#pragma once

#include "base/status.h"

MUST_CHECK status nccl_probe(char **description);
MUST_CHECK status mpi_probe(char **description);
