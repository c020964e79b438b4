/* The scan of a fabric, which names the slow, corrupting or silent host, rail or link.
 *
 * It measures pairs, one rail at a time, then each host's ranks together, and then the whole job.
 * The job's message grows to 64 KiB a rank, or to 6 MiB on GPUs without --bytes. It grows no
 * further than 256 MiB on CPUs, and 8 GiB or a sixteenth of the memory on GPUs. At 6 MiB a rank,
 * the job is held against a pair's rate once for each card. A sample lasts as long as its slower
 * end, and the lower quartile of a round's times counts, so that a stall cannot make a link look
 * slow. */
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
