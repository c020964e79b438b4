/* One thread for each shard of this process. Each is a worker of the watchdog, and the case's own
 * thread watches them, so that a hang names its shard. */
#pragma once

#include "fabric/job/rank_status.h"

/* A shard's place in the status table. Each rank's thread has one. */
typedef struct rank_slot {
    rank_status *statuses;
    int rank;
    double allowance; /* seconds that one call may take, beyond the hang timeout */
} rank_slot;

/* From the shard's thread. At work, its own watchdog bounds it; waiting for others, the status
 * table. */
void rank_slot_work(const rank_slot *self, const char *step);
void rank_slot_wait(const rank_slot *self, const char *step);

typedef struct rank_threads rank_threads;
typedef status rank_task(rank_slot *slot);

/* Borrows the slots. Destroy it whatever this returns. */
MUST_CHECK status rank_threads_create(rank_slot *const *slots, int count, rank_threads **created);
/* Has every thread do a task of its own, whose outcome is then in rank_threads_outcome. It fails
 * only when the status table raises its alarm. */
MUST_CHECK status rank_threads_run_apart(rank_threads *self, rank_task *task);
status rank_threads_outcome(const rank_threads *self, int index);
/* For a task with collectives in it: one thread's error raises the alarm, to end the others' waits.
 */
MUST_CHECK status rank_threads_run_together(rank_threads *self, rank_task *task);
/* For clean-up, which runs after an alarm too, though with little patience. The first error. */
MUST_CHECK status rank_threads_clean_up(rank_threads *self, rank_task *task);

/* Whether a thread hung by itself. */
bool rank_threads_hung(const rank_threads *self, int index);
/* False once a thread was left behind, which may still use all that the threads can reach. */
bool rank_threads_are_intact(const rank_threads *self);
/* Ends the threads, and frees them if none was left behind, which it returns. NULL is fine. */
bool rank_threads_destroy(rank_threads *self);
