/* Lists the fleet's nodes for the sign-off, and decides which of them are accepted. */
#pragma once

#include "judge/fleet/fleet.h"

/* Returns the runs that describe the nodes as they are now, which are the newest of each command
 * and level on each machine. A run of some devices does not take the place of a run of them all.
 * The caller frees the list, which ends with NULL. */
const fleet_run **nodes_current_runs(const fleet *self);
/* Lists the hosts that answered, with their hardware and their gaps. Call it after the samples have
 * been judged, and before the hosts are respelt. */
void nodes_list(const fleet *self, run *into);
/* Adds the silent hosts, and gives each node its state. Call it after the last finding. */
void nodes_judge(run *into);
