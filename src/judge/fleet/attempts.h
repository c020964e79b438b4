/* Finds the later run, if any, that has met a demand. */
#pragma once

#include "judge/fleet/fleet.h"

/* Sorts the attempts, and drops each one that a newer and harder one makes needless. The machines
 * must have been identified. */
void attempts_prepare(fleet *self);

#define ATTEMPTS_OTHER_MACHINE "may be from another machine of the same name"

typedef struct answer {
    const fleet_attempt *attempt; /* the one that meets the demand, or NULL */
    const char *shortfall;        /* if there is none, how the newest one fell short, or NULL */
} answer;

/* Looks for a run that is credibly later than that of `place`, in which `subject` passed the task
 * on the same machine or, if it is a UUID, on any. `subject` may be NULL. */
answer attempts_find(const fleet *self, const fleet_place *place, const char *subject,
                     const fleet_task *task);
