/* One thread for each shard of this process. Each is a worker of the watchdog, and the case's own
 * thread watches them, so that a hang names its shard. */
#pragma once

#include "fabric/job/rank_status.h"

/* A shard's place on the roll. A member of a crew starts with one. */
typedef struct seat {
    roll *roll;
    int rank;
    double allowance; /* seconds that one call may take, beyond the hang timeout */
} seat;

/* From the shard's thread. At work, its own watchdog bounds it; waiting for others, the roll. */
void seat_work(const seat *self, const char *step);
void seat_wait(const seat *self, const char *step);

typedef struct crew crew;
typedef status crew_task(seat *member);

/* Borrows the members. Dismiss it whatever this returns. */
MUST_CHECK status crew_create(seat *const *members, int count, crew **created);
/* Has every member do a task of its own, whose outcome is then in crew_outcome. It fails only when
 * the roll raises its alarm. */
MUST_CHECK status crew_run_apart(crew *self, crew_task *task);
status crew_outcome(const crew *self, int index);
/* For a task with collectives in it: one member's error raises the alarm, to end the others' waits.
 */
MUST_CHECK status crew_run_together(crew *self, crew_task *task);
/* For clean-up, which runs after an alarm too, though with little patience. The first error. */
MUST_CHECK status crew_clean_up(crew *self, crew_task *task);

/* Whether a member hung by itself. */
bool crew_member_hung(const crew *self, int index);
/* False once a thread was left behind, which may still use all that the members can reach. */
bool crew_is_whole(const crew *self);
/* Ends the threads, and frees the crew if it is whole, which it returns. NULL is fine. */
bool crew_dismiss(crew *self);
