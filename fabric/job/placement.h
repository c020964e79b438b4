/* Where the shards of this process run, and how they share the host with other shards. */
#pragma once

#include "device/inventory.h"
#include "measure/plan.h"

typedef struct placement {
    /* A GPU for each shard of this process, or the one CPU for all of them. It is not owned. */
    device_list devices;
    int shards; /* in the whole job */
    int hosts;
    int host_shards;
    /* How many shards may run on this process's cores, and the index of its first among them. */
    int core_sharers, core_slot;
    int threads; /* Threads for each shard, chosen so that no core of any host gets two. */
} placement;

/* Places the whole job in this process, on the first `shards` GPUs or on threads of the CPU. */
placement placement_alone(const device_list *devices, int shards);
/* Does the same for a number that the user gave as `option`, and refuses too many. */
MUST_CHECK status placement_asked(const device_list *devices, const char *option, int shards,
                                  placement *placed);
/* Returns a copy whose list of devices lasts as long as the plan. */
placement placement_keep(plan *cases, const placement *placed);
/* Places one shard in each process, on the GPU of its local rank or on the only device that it
 * sees. This is an exchange of the job. It fails in every process if two ranks would share a GPU,
 * or if some have a CPU and others a GPU. */
MUST_CHECK status placement_in_job(const device_list *visible, placement *placed);
/* Returns the list of the job's hosts, or NULL before placement_in_job has found them. */
const json_t *placement_job_hosts(void);
