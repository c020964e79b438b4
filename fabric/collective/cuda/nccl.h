/* Collectives by NCCL. */
#pragma once

#include "fabric/collective/collective.h"

extern const collective_ops nccl_collective;

/* Loads the library without starting it; see optional_library. */
MUST_CHECK status nccl_probe(char **description);
