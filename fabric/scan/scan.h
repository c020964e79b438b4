/* The scan of a fabric, which names the slow, corrupting or silent host, rail or link. */
#pragma once

#include "measure/context.h"

typedef struct scan_request {
    int64_t bytes;  /* of one message; 0 for the default */
    double min_gbs; /* NaN if there is none */
    /* Rank 0 alone reads these two. Each may be NULL. */
    const char *baseline_path, *topology_path;
    bool replaces_baseline; /* the run is saved over that file */
    json_t *job_options;    /* see agreement_compare */
} scan_request;

/* Every rank of the job calls this, and rank 0's run gets the results and the findings. */
MUST_CHECK status scan_measure(measure_context *context, const scan_request *asked);
