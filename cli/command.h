/* A command. cli/commands/NAME.c defines `const command NAME_command`, and the build lists it. */
#pragma once

#include "cli/session.h"

typedef struct command {
    const char *name;           /* "" for the one that runs when none is named */
    int order;                  /* its place in the list of commands in help */
    const char *summary;        /* one line */
    const char *operands;       /* "PATH...", or NULL if it takes none */
    const char *description;    /* lines of at most 100 columns */
    const char *examples;       /* one command a line */
    const axis *const *tables;  /* its options, own table first; ends in NULL */
    const benchmark *benchmark; /* whose sampling defaults help shows, or NULL */
    bool measures;              /* if so, a run that measured nothing is incomplete */

    /* If true, --device names a device of saved runs, and not one of this machine. */
    bool names_saved_device;

    /* Optional: whether this process is one that reports nothing, such as a rank other than 0. It
     * sets session.silent, so the process does not try the output files either. */
    bool (*is_silent)(void);

    /* Refuses options that are at odds, turns the rest into a request, and calls one feature. It
     * runs on the main thread, after the output files have been checked. STATUS_USAGE gives exit
     * code 2, and nothing is written. Any other error becomes a finding that makes the run
     * incomplete. */
    status (*run)(session *self);

    /* Optional: writes the run's summary. It is called once the verdict is set, even after an
     * error. */
    void (*summarize)(run *record);
    /* Optional: called last, after the report is out. Returns the exit code to use. */
    int (*leave)(const measure_context *context, int exit_code);
} command;

extern const command *const commands[]; /* ends in NULL */

/* Tables that commands share. */
extern const axis device_options[];   /* device, threads */
extern const axis grouping_options[]; /* together, alone */
extern const axis sampling_options[]; /* warmup, min-iters, min-time-ms, iterations, max-noise... */
extern const axis run_options[];      /* seed, deadline, hang-timeout, dry-run */
extern const axis output_options[];   /* output, save */

/* Makes the checks that those tables cannot express: of device names, and of options at odds. */
MUST_CHECK status shared_options_check(const command *chosen, const options *given);
/* A context with what those tables ask for. The caller gives it a run and an observer. */
measure_context shared_options_context(const options *given);
/* The entries of --device, as a new list. */
json_t *shared_device_names(const options *given);
/* A new {name: [values]} of the options that must be the same on every rank of a job. */
json_t *shared_job_options(const options *given);
