/* The roll of a job's ranks: who each is, and whether it is at work or waits for the others. In a
 * stuck collective every rank but one looks hung, so the roll is what names the right one. It also
 * holds the alarm that ends all waits. Safe from any thread. */
#pragma once

#include "base/props.h"

/* Plain data, so that a heartbeat can carry it. */
typedef struct roll_entry {
    char host[72], device[24], step[64];
    bool waiting;
    bool mute;      /* it waits, but its GPU does not answer */
    uint64_t moves; /* rises with every report */
} roll_entry;

enum { NOBODY = -1 };

typedef struct roll_alarm {
    int culprit; /* a rank, or NOBODY */
    char reason[480];
} roll_alarm;

typedef struct rank_name {
    char text[136];
} rank_name;

typedef struct roll roll;

/* `sees_all`: every rank reports here, as in one process or on rank 0. */
roll *roll_create(int size, bool sees_all);
void roll_destroy(roll *self); /* NULL is fine */

/* Of a rank in this process. `device_id` may be "". */
void roll_enter(roll *self, int rank, const char *device_id);
void roll_report(roll *self, int rank, bool waiting, const char *step);
void roll_report_mute(roll *self, int rank, bool mute);
/* Of a rank in another process, which is silent from now until it is heard again. NULL keeps what
 * is known of it. */
void roll_hear(roll *self, int rank, const roll_entry *entry);
/* Seconds; 0 for a rank that is not listened to. */
double roll_silence(roll *self, int rank);
void roll_stop_listening(roll *self, int rank);

roll_entry roll_read(roll *self, int rank);
rank_name roll_name(roll *self, int rank); /* rank 3 (cuda:3 on node017) */
/* A new object with rank, host and device, which are null for NOBODY. */
json_t *roll_describe(roll *self, int rank);

/* How long all ranks may wait in one transfer, beyond the hang timeout. */
void roll_allow(roll *self, double seconds);
/* The first alarm stands. */
void roll_raise(roll *self, int culprit, const char *format, ...) PRINTF_LIKE(3, 4);
const roll_alarm *roll_raised(roll *self); /* or NULL */
/* STATUS_STOPPED with the alarm's reason, once there is one. Cheap. */
MUST_CHECK status roll_check(roll *self);
/* The same, after raising the alarm if the run is to stop, a rank is silent for the hang timeout,
 * or all have waited that long. Someone must call it several times a second. */
MUST_CHECK status roll_review(roll *self);
