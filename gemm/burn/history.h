/* Keeps a burn's clock and all that it has measured, and turns that into its live line and its
 * result. The memory that it takes does not grow with the burn's length. */
#pragma once

#include "gemm/burn/stretches.h"
#include "measure/benchmark.h"
#include "measure/samples.h"

/* It starts zeroed. Its times are seconds since the burn began, unless they say otherwise. */
typedef struct burn_history {
    trial *trial;
    double started;          /* by clock_now */
    double now;              /* when the last sample or pause ended */
    double utc, cpu_seconds; /* the date and the process's CPU time at that moment */
    /* This adds up the device's time for products and for checks, and the pauses. */
    double accounted;
    double idle;
    int64_t checked;
    timeline_span whole, timed; /* all the samples, and those after the warm-up */
    double timed_from, timed_until;
    timeline windows;
    stretches speeds;
    bool follows_idle;       /* the next sample begins a pulse */
    samples after_idle;      /* the first sample after each idle spell */
    double next_publication; /* by clock_now */
} burn_history;

void history_open(burn_history *self, trial *measured, double window_seconds);
/* Starts the clock. Call it just before the first sample. */
void history_start(burn_history *self);
/* Returns the time now. It is the host's, unless the device's own clock has run further, as a
 * simulated one does. */
double history_clock(const burn_history *self);
/* Adds a sample whose outputs were all correct, and publishes the result so far now and then. */
void history_add(burn_history *self, int64_t products, double seconds, double check_seconds);
/* Notes that the time since the last sample was a pause, which no window counts. The device was
 * left idle on purpose for `idle_seconds` of it. */
void history_pause(burn_history *self, double idle_seconds);
/* Writes what a result keeps whatever its outcome: its count of outputs, its slowdowns and its
 * series. `with_rates` adds a table of the rates so far, for a result that has no rate of its
 * own. */
void history_write(const burn_history *self, bool with_rates);
/* Sets the rate and the metrics of a burn that has ended well. */
void history_conclude(burn_history *self);
void history_close(burn_history *self);
