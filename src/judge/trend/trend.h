/* Follows each device through many saved runs, and names those that are getting worse. */
#pragma once

#include "measure/context.h"

typedef struct trend_request {
    const json_t *paths;
    /* These are lists, with commas, of the hosts, ids, UUIDs and serials to show. If there are
     * none, every device is shown. */
    const json_t *only;
} trend_request;

/* Adds the findings, the tables and the summary to the context's run. */
MUST_CHECK status trend_follow(const measure_context *context, const trend_request *asked);
