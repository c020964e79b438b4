/* One shard: its slices of A and B, its C, and the tasks that its own thread does with them. */
#pragma once

#include "fabric/collective/collective.h"
#include "measure/samples.h"
#include "sharding/panels.h"

/* What all the shards of a process share. The case's thread changes it only between tasks. */
typedef struct shard_config {
    const bench_case *spec;
    gemm_problem whole;
    int shards;      /* in the whole job */
    int own_shards;  /* in this process */
    int host_shards; /* that share this host's memory */
    int threads;     /* for each shard */
    int panels;
    communicator *communicator;
    int64_t iterations; /* how many shard_iterate runs */
    operand_init init;  /* what A and B hold */
} shard_config;

/* The size of C, which each iteration sums. */
double shard_message_bytes(const shard_config *config);

/* The case's thread sets the first group of fields and zeroes the rest. */
typedef struct shard {
    rank_slot slot;
    const shard_config *config;
    device *device;
    int first_core, cores; /* the cores to bind to; it is not bound if `cores` is 0 */
    bool crowded;          /* its CPU threads must share cores */
    stream *lent_stream;   /* to use instead of its own, or NULL */
    result *notes;         /* receives its engine's labels, warnings and details */

    workload product;
    panel_set panels;
    int parts;
    endpoint *endpoint;
    iteration_times newest;
    samples compute, wait, communication; /* the case's thread keeps these */
} shard;

/* Tasks that involve no other rank, in the order of their first use. */
status shard_check(rank_slot *slot); /* refuses what cannot run or fit; allocates nothing */
status shard_open(rank_slot *slot);
status shard_poison(rank_slot *slot);
status shard_verify_sum(rank_slot *slot);
status shard_verify_partial(rank_slot *slot); /* computes the partial product again, in C */
status shard_drop_algorithm(rank_slot *slot); /* fails unless the algorithm is at fault */
status shard_refill(rank_slot *slot);         /* fills A and B as the config's `init` says */
status shard_close(rank_slot *slot);

/* Tasks for all ranks at once. */
status shard_connect(rank_slot *slot);
status shard_iterate(rank_slot *slot);
/* Every shard must do this before any closes, because the others may be reading its C. */
status shard_disconnect(rank_slot *slot);
