/* Says what a run asked of a device and what the device gave, so that two runs can be compared. */
#pragma once

#include "record/run.h"

typedef enum effort_kind {
    EFFORT_SECONDS,
    EFFORT_ITERATIONS,
    EFFORT_BYTES, /* of memory in use */
    EFFORT_THREADS,
    EFFORT_LEVEL,   /* the regime of a case, or the level of a check */
    EFFORT_DEVICES, /* that bore a sustained load at once, and so shared power and cooling */
    EFFORT_HEALTH,  /* 0, EFFORT_SOME_HEALTH or EFFORT_ALL_HEALTH */
    EFFORT_GPUS,
    EFFORT_RATE,
    EFFORT_KINDS,
} effort_kind;

/* These say how much of a GPU's health was read. */
enum { EFFORT_SOME_HEALTH = 1, EFFORT_ALL_HEALTH };

/* More is harder in every kind, and what is unknown is 0. */
typedef struct effort {
    float of[EFFORT_KINDS];
} effort;

/* Returns the hash that stands for a result's case, whatever its effort and its outcome. */
uint64_t effort_test_of(const result *measured);
/* Does the same, but a copy to another GPU gets one hash whichever GPU that is. */
uint64_t effort_test_with_any_peer(const result *measured);
/* Returns what a later run must give to be as hard as this result was meant to be. That holds even
 * if the result ended early. It has no rate and no health. */
effort effort_asked(const result *measured);
effort effort_given(const run *record, const result *measured);
/* These two do the same for the command as a whole. */
effort effort_asked_by_run(const run *record);
effort effort_given_by_run(const run *record);

/* Counts the GPUs of the run that could be used. */
size_t effort_count_gpus(const run *record);
float effort_health_read(const run *record, const char *device_id);
/* Returns the least speed at which the result would have met the user's limits, its baseline and
 * its siblings, or 0 if none of them failed it. */
float effort_missed_rate(const result *measured);

/* Returns NULL if `given` is at least `asked` in every kind. Otherwise it returns a clause that
 * says how it fell short, such as "was shorter". */
const char *effort_shortfall(const effort *given, const effort *asked);
/* Tells whether one run was asked for less than another in some kind. */
bool effort_is_weaker(const effort *asked, const effort *other);
