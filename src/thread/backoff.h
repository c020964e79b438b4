/* The pause between two polls of something that cannot wake its waiter, such as a GPU's event or
 * another process. A short wait spins, so that it ends promptly. A long one sleeps, to leave the
 * core to whoever is waited for, but never for a noticeable part of the wait. */
#pragma once

typedef struct backoff {
    double spin_seconds; /* for this long, a pause only yields the core to threads that want it */
    double longest_nap;  /* in seconds */
} backoff;

#define BACKOFF_USUAL ((backoff){.spin_seconds = 5e-4, .longest_nap = 5e-3})

/* `since` is when the wait began, by clock_now. */
void backoff_pause(backoff pace, double since);
