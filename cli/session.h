/* What a command works with: its options, its devices, the run that it fills, and where that goes.
 */
#pragma once

#include "cli/options/options.h"
#include "measure/context.h"
#include "record/run.h"

typedef struct session session;

struct session {
    const options *options;
    run *record;
    measure_context measuring;
    bool dry_run; /* session_measure only lists the cases */

    /* A command may set these. */
    bool silent;       /* print and save no report: a rank other than 0, a server */
    bool summary_only; /* standard output gets only record->summary */
    run **loaded;      /* write these runs, which the session then owns, in place of `record` */
    size_t loaded_count;
    /* Called last, after the report is out, with the exit code; returns the one to use. */
    int (*leave)(session *self, int exit_code);

    struct outputs *outputs;
    bool save_has_failed; /* while measuring; it is told only once */
};

/* One line on standard error, made safe for a terminal, after "gemmbench: ". */
void say(const char *format, ...) PRINTF_LIKE(1, 2);
