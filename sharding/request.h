/* The `shard` command's work: products split along K, in this process or as a job. */
#pragma once

#include "gemm/products.h"
#include "measure/context.h"

typedef struct shard_request {
    gemm_products products;
    const json_t *shards; /* a list of counts, or NULL for as many as there are ranks or GPUs */
    const json_t *panels; /* a list of counts */
    bool baseline;        /* also time one device on the whole problem */

    json_t *job_options; /* {name: value} of the options that must be the same on every rank */
    /* Why the caller refuses this rank's options, if it does. The ranks must join and share that
     * error, or the others would wait for this one. */
    status_keeper refusal;
} shard_request;

/* The caller ends the job with agreement_leave, once the report is out. */
MUST_CHECK status shard_measure(measure_context *context, const shard_request *asked);
