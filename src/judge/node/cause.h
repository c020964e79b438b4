/* Why a result is slow, as far as the sensors say, and what to try. */
#pragma once

#include "record/run.h"

typedef enum cause {
    CAUSE_UNKNOWN, /* the sensors show none */
    CAUSE_NO_SENSORS,
    CAUSE_POWER_BRAKE,
    CAUSE_HEAT,
    CAUSE_HW_SLOWDOWN,
    CAUSE_POWER_LIMIT, /* lowered */
    CAUSE_POWER_CAP,   /* at the default limit */
    CAUSE_CLOCK_SETTING,
    CAUSE_NARROW_LINK,
    CAUSE_SLOW_LINK,
    CAUSE_LINK_ERRORS,
    CAUSE_NVLINK_DOWN,
    CAUSE_NO_PEER_ACCESS,
    CAUSE_OTHER_PROCESS,
    CAUSE_CPU_QUOTA,
    CAUSE_BLAS_KERNEL,
    CAUSE_OLD_LIBRARY,
    CAUSE_INTERCONNECT, /* of a slow all-reduce with no link down */
} cause;

typedef struct cause_text {
    const char *name;   /* for scripts: power_brake */
    const char *words;  /* for people: power brake */
    const char *remedy; /* what to try */
} cause_text;

const cause_text *cause_describe(cause self);

typedef struct diagnosis {
    cause cause;
    char readings[200]; /* those that support it: "250 W of a default 400 W"; may be empty */
    /* Percentages, where (1 - clock) x (1 - per_clock) is the rate's share of the reference. NaN if
     * the clocks are unknown or do not set this rate. */
    double clock_lost, per_clock_lost;
} diagnosis;

/* The clock that sets a result's rate: the SMs' or cores', the memory's, or NaN. */
double cause_clock_mhz(const result *measured);
/* For a result that falls short of `rate`, which is reached at `clock_mhz` (NaN if unknown). */
diagnosis cause_find(const run *record, const result *measured, double rate, double clock_mhz);
/* For a sharded product whose all-reduce is slow. */
diagnosis cause_of_slow_all_reduce(const run *record);
/* The split, the cause and what to try, in sentences. The caller frees it. */
char *cause_explain(const diagnosis *self);
