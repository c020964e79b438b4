/* The status table of a job's ranks: who each is, and whether it is at work or waits for the
 * others. In a stuck collective every rank but one looks hung, so the status table is what names
 * the right one. It also holds the alarm that ends all waits. Safe from any thread. */
#pragma once

#include "base/props.h"

/* Plain data, so that a heartbeat can carry it. */
typedef struct rank_status_entry {
    char host[72], device[24], step[64];
    bool waiting;
    bool unresponsive; /* it waits, but its GPU does not answer */
    uint64_t reports;  /* rises with every report */
} rank_status_entry;

enum { NOBODY = -1 };

typedef struct rank_status_alarm {
    int culprit; /* a rank, or NOBODY */
    char reason[480];
} rank_status_alarm;

typedef struct rank_name {
    char text[136];
} rank_name;

typedef struct rank_status rank_status;

/* `tracks_all_ranks`: every rank reports here, as in one process or on rank 0. */
rank_status *rank_status_create(int size, bool tracks_all_ranks);
void rank_status_destroy(rank_status *self); /* NULL is fine */

/* Of a rank in this process. `device_id` may be "". */
void rank_status_register(rank_status *self, int rank, const char *device_id);
void rank_status_report(rank_status *self, int rank, bool waiting, const char *step);
void rank_status_report_unresponsive(rank_status *self, int rank, bool unresponsive);
/* Of a rank in another process, which is silent from now until it is heard again. NULL keeps what
 * is known of it. */
void rank_status_receive(rank_status *self, int rank, const rank_status_entry *entry);
/* Seconds; 0 for a rank that is not listened to. */
double rank_status_silence(rank_status *self, int rank);
void rank_status_stop_listening(rank_status *self, int rank);

rank_status_entry rank_status_read(rank_status *self, int rank);
rank_name rank_status_name(rank_status *self, int rank); /* rank 3 (cuda:3 on node017) */
/* A new object with rank, host and device, which are null for NOBODY. */
json_t *rank_status_describe(rank_status *self, int rank);

/* How long all ranks may wait in one transfer, beyond the hang timeout. */
void rank_status_allow(rank_status *self, double seconds);
/* The first alarm stands. */
void rank_status_raise(rank_status *self, int culprit, const char *format, ...) PRINTF_LIKE(3, 4);
const rank_status_alarm *rank_status_raised(rank_status *self); /* or NULL */
/* STATUS_STOPPED with the alarm's reason, once there is one. Cheap. */
MUST_CHECK status rank_status_check(rank_status *self);
/* The same, after raising the alarm if the run is to stop, a rank is silent for the hang timeout,
 * or all have waited that long. Someone must call it several times a second. */
MUST_CHECK status rank_status_review(rank_status *self);
