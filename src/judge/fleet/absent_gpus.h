/* A command that finds no GPU measures the CPU, and may pass. Only a comparison can tell that the
 * host should have had GPUs. */
#pragma once

#include "judge/fleet/fleet.h"

/* Adds a fault for each run that found no GPU, where the same command found some on that host or on
 * at least half of the hosts that ran it. */
void absent_gpus_add_faults(fleet *self);
