/* What a command works with: its options, the context that it hands to a feature, and where the
 * report goes. */
#pragma once

#include "cli/options/options.h"
#include "cli/output/outputs.h"
#include "measure/context.h"

typedef struct session {
    const options *options;
    measure_context context;

    /* A command may set these. */
    bool silent;          /* print and save no report: a rank other than 0, a server */
    bool summary_only;    /* standard output gets only the run's summary */
    bool fits_one_screen; /* standard error adds as few lines as it can to the table */
    run_list loaded;      /* if it has any runs, they are reported in place of the context's */

    /* The rest is private to invocation.c. */
    outputs *outputs;
    table_place table_place;
    bool refresh_has_failed;
} session;
