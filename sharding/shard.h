/* One shard: its slices of A and B, its C, and the tasks that its own thread does with them. */
#pragma once

#include "fabric/collective/collective.h"
#include "measure/samples.h"
#include "sharding/panels.h"

/* What the case's thread tells all the shards of its process, between tasks. */
typedef struct shard_config {
    const bench_case *spec;
    gemm_problem whole;
    int shards;      /* of the job */
    int own_shards;  /* of this process */
    int host_shards; /* that share this host's memory */
    int threads;     /* of each */
    int panels;
    communicator *communicator;
    int64_t iterations; /* of shard_iterate */
    operand_init init;  /* what A and B hold */
} shard_config;

/* The size of C, which each iteration sums. */
double shard_message_bytes(const shard_config *config);

/* The case's thread sets the first group of fields and zeroes the rest. */
typedef struct shard {
    rank_slot slot;
    const shard_config *config;
    device *device;
    int first_core, cores; /* to bind to; no cores for none */
    bool crowded;          /* its CPU threads must share cores */
    stream *lent_stream;   /* to use instead of its own, or NULL */
    result *notes;         /* for its engine */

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
status shard_verify_partial(rank_slot *slot); /* computes it again, into C */
status shard_drop_algorithm(rank_slot *slot); /* fails unless the algorithm is at fault */
status shard_refill(rank_slot *slot);         /* with the orders' init */
status shard_close(rank_slot *slot);

/* Tasks for all ranks at once. */
status shard_connect(rank_slot *slot);
status shard_iterate(rank_slot *slot);
/* Comes before any shard closes, since the others may be reading its C. */
status shard_disconnect(rank_slot *slot);
