/* One shard: its slices of A and B, its C, and the tasks that its own thread does with them. */
#pragma once

#include "fabric/collective/collective.h"
#include "measure/samples.h"
#include "sharding/panels.h"

/* What the case's thread tells all the shards of its process, between tasks. */
typedef struct shard_orders {
    const bench_case *spec;
    gemm_problem whole;
    int shards;      /* of the job */
    int own_shards;  /* of this process */
    int host_shards; /* that share this host's memory */
    int threads;     /* of each */
    int panels;
    collective *collective;
    int64_t iterations; /* of shard_iterate */
    operand_init init;  /* what A and B hold */
} shard_orders;

/* The size of C, which each iteration sums. */
double shard_message_bytes(const shard_orders *orders);

/* The case's thread sets the first group of fields and zeroes the rest. */
typedef struct shard {
    seat seat;
    const shard_orders *orders;
    device *device;
    int first_core, cores; /* to bind to; no cores for none */
    bool crowded;          /* its CPU threads must share cores */
    stream *lent_stream;   /* to use instead of its own, or NULL */
    result *notes;         /* for its engine */

    workload product;
    panel_set panels;
    int lanes;
    port *port;
    lap newest;
    samples compute, wait, communication; /* the case's thread keeps these */
} shard;

/* Tasks that involve no other rank, in the order of their first use. */
status shard_check(seat *member); /* refuses what cannot run or fit; allocates nothing */
status shard_open(seat *member);
status shard_poison(seat *member);
status shard_verify_sum(seat *member);
status shard_verify_partial(seat *member); /* computes it again, into C */
status shard_drop_algorithm(seat *member); /* fails unless the algorithm is at fault */
status shard_refill(seat *member);         /* with the orders' init */
status shard_close(seat *member);

/* Tasks for all ranks at once. */
status shard_connect(seat *member);
status shard_iterate(seat *member);
/* Comes before any shard closes, since the others may be reading its C. */
status shard_disconnect(seat *member);
