/* Where the shards of this process run, and with whom they share the host. */
#pragma once

#include "device/inventory.h"

typedef struct placement {
    device_list devices; /* borrowed: a GPU for each shard here, or the CPU for all */
    int shards;          /* of the job */
    int hosts;
    int host_shards;
    /* The shards that may run on this process's cores, and the place of its first among them. */
    int core_sharers, core_slot;
    int threads; /* for each shard, so that no core of any host gets two */
} placement;

/* The whole job in this process: the first `shards` GPUs, or as many threads of the CPU. */
placement placement_alone(const device_list *devices, int shards);
/* One shard a process, on the GPU of its local rank or the only device that it sees. An exchange of
 * the job, which fails in every process if two have one GPU or their kinds of device differ. */
MUST_CHECK status placement_in_job(const device_list *visible, placement *placed);
