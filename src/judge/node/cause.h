/* Finds why a result is slow, as far as the sensors tell, and says what to try. */
#pragma once

#include "record/run.h"

typedef enum cause {
    CAUSE_UNKNOWN, /* The sensors show no cause. */
    CAUSE_NO_SENSORS,
    CAUSE_POWER_BRAKE,
    CAUSE_HEAT,
    CAUSE_HW_SLOWDOWN,
    CAUSE_POWER_LIMIT, /* The limit has been lowered. */
    CAUSE_POWER_CAP,   /* The limit is the default one. */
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
    CAUSE_INTERCONNECT, /* An all-reduce is slow, but no link is down. */
    CAUSE_FABRIC,       /* A collective on CPUs, or across hosts, is slow. */
    CAUSE_SLOW_PART,    /* A sharded product is slow, which its devices or its links may cause. */
} cause;

typedef struct cause_text {
    const char *name;   /* for scripts: power_brake */
    const char *words;  /* for people: power brake */
    const char *remedy; /* what to try */
} cause_text;

const cause_text *cause_describe(cause self);
/* Returns NULL if no cause has that name, which may be NULL. */
const cause_text *cause_named(const char *name);
/* Returns the words that end a sentence about a slow device, such as "because of heat". */
const char *cause_because(cause self);

typedef struct diagnosis {
    cause cause;
    /* The readings that support the cause, such as "250 W of a default 400 W", may be empty. */
    char readings[200];
    /* These percentages split the shortfall between a lower clock and less work per clock: the
     * rate's share of the reference is (1 - clock_lost) x (1 - per_clock_lost). They are NaN if the
     * clocks are unknown or do not set this rate. */
    double clock_lost, per_clock_lost;
} diagnosis;

/* Returns the clock that sets a result's rate: that of the SMs or cores, or of the memory. It is
 * NaN if neither does. */
double cause_clock_mhz(const result *measured);
/* Diagnoses a result that falls short of `rate`, which is reached at `clock_mhz` (NaN if
 * unknown). */
diagnosis cause_find(const run *record, const result *measured, double rate, double clock_mhz);
/* Diagnoses a slow collective among the GPUs of one host. */
diagnosis cause_of_slow_all_reduce(const run *record);
/* Describes the split of the shortfall, the cause and the remedy. The caller frees the text. */
char *cause_explain(const diagnosis *self);
