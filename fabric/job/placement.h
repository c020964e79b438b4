/* Where the shards of this process run, and how they share the host with other shards. */
#pragma once

#include "device/inventory.h"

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
/* Places one shard in each process, on the GPU of its local rank or on the only device that it
 * sees. This is an exchange of the job. It fails in every process if two ranks would share a GPU,
 * or if some have a CPU and others a GPU. */
MUST_CHECK status placement_in_job(const device_list *visible, placement *placed);
