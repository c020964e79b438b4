/* The `collective` command's work: operations over a range of sizes, in this process or as a
 * job. */
#pragma once

#include "measure/context.h"

typedef struct sweep_request {
    const json_t *ops;   /* a list of names from COLLECTIVE_OP_NAMES */
    const json_t *sizes; /* a list of byte counts */
    bool chose_sizes;    /* if not, a size that does not fit is skipped */
    int ranks;           /* 0 for the launcher's, or the GPUs, or 2 on the CPU */

    double min_gbs;                          /* NaN for no limit */
    const char *limits_path, *baseline_path; /* or NULL */
    bool replaces_baseline;                  /* the run is saved over that file */

    json_t *job_options; /* {name: value} of the options that must be the same on every rank */
    /* Why the caller refuses this rank's options, if it does. The ranks must join and share that
     * error, or the others would wait for this one. */
    status_keeper refusal;
} sweep_request;

/* The caller ends the job with agreement_leave, once the report is out. */
MUST_CHECK status sweep_measure(measure_context *context, const sweep_request *asked);
