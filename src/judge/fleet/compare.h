/* The `compare` command's work: reads saved runs, and judges them as one fleet. */
#pragma once

#include "judge/fleet/spread.h"
#include "judge/thresholds.h"
#include "measure/context.h"

typedef struct compare_request {
    const char *title;            /* of the sign-off, or NULL */
    const json_t *paths;          /* a list of files and folders */
    const json_t *baseline_paths; /* the same for earlier runs, or NULL */
    const char *expected_hosts;   /* a file of host names, or a list such as node[1-4], or NULL */
    double max_age;               /* of the newest run of each host and GPU, in seconds, or NaN */
    margins allowed;
} compare_request;

/* Fills the context's run with the findings and the tables. It uses no device. */
MUST_CHECK status fleet_compare(const measure_context *context, const compare_request *asked);
