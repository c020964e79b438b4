/* The status table of a job: where each rank runs, and whether it is working or waiting for the
 * others. When one rank hangs, all the others block in the next collective and look hung too, so
 * this table is needed to name the right one. It also holds the alarm, which ends every wait. Any
 * thread may use it. */
#pragma once

#include "base/props.h"

/* Plain data, so that a heartbeat can carry it. */
typedef struct rank_status_entry {
    char host[72], device[24], step[64];
    bool waiting;
    bool unresponsive;      /* it is waiting, and its GPU does not answer pings */
    bool has_network_error; /* its exchange failed in a way that either end may have caused */
    uint64_t reports;       /* how many it has made */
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

/* `tracks_all_ranks` says that every rank reports to this table. That is so for a job in one
 * process, and on rank 0. */
rank_status *rank_status_create(int size, bool tracks_all_ranks);
void rank_status_destroy(rank_status *self); /* NULL is fine */

/* These four are for a rank in this process. `device_id` may be "". */
void rank_status_register(rank_status *self, int rank, const char *device_id);
void rank_status_report(rank_status *self, int rank, bool waiting, const char *step);
void rank_status_report_unresponsive(rank_status *self, int rank, bool unresponsive);
void rank_status_report_network_error(rank_status *self, int rank);
/* Records a heartbeat from a rank in another process, and counts its silence from now. A NULL
 * `entry` keeps what is known of the rank. */
void rank_status_receive(rank_status *self, int rank, const rank_status_entry *entry);
/* Returns the seconds since the rank's last heartbeat, or 0 if none is expected from it. */
double rank_status_silence(rank_status *self, int rank);
void rank_status_stop_listening(rank_status *self, int rank);

rank_status_entry rank_status_read(rank_status *self, int rank);
rank_name rank_status_name(rank_status *self, int rank); /* rank 3 (cuda:3 on node017) */
/* A new object with rank, host and device, which are null for NOBODY. */
json_t *rank_status_describe(rank_status *self, int rank);

/* How long all ranks may wait in one transfer, beyond the hang timeout. */
void rank_status_allow(rank_status *self, double seconds);
/* Raises the alarm, unless it has been raised already. */
void rank_status_raise(rank_status *self, int culprit, const char *format, ...) PRINTF_LIKE(3, 4);
const rank_status_alarm *rank_status_raised(rank_status *self); /* or NULL */
/* Gives STATUS_STOPPED with the alarm's reason, once there is an alarm. It takes no lock. */
MUST_CHECK status rank_status_check(rank_status *self);
/* Does the same, but first raises the alarm if the run is to stop, if a rank has been silent for
 * the hang timeout, or if all ranks have waited that long. Some thread must call it several times a
 * second. */
MUST_CHECK status rank_status_review(rank_status *self);
