/* One thread for each rank of this process. Each is a worker that the case's own thread supervises,
 * so that a hang is traced to its rank. */
#pragma once

#include "device/device.h"
#include "fabric/job/rank_status.h"

/* A rank's place in the status table. Each rank's thread has one. */
typedef struct rank_slot {
    rank_status *statuses;
    int rank;
    double allowance; /* seconds that one call may take, beyond the hang timeout */
} rank_slot;

/* A rank's thread calls these as it begins a step. While a rank computes, its watchdog limits the
 * time. While it waits for other ranks, the job's status table does. */
void rank_slot_work(const rank_slot *self, const char *step);
void rank_slot_wait(const rank_slot *self, const char *step);

typedef struct rank_threads rank_threads;
typedef status rank_task(rank_slot *slot);

/* The slots must outlive the threads. `chore` is called several times a second while a task is
 * awaited. Destroy what is created even if this fails. */
MUST_CHECK status rank_threads_create(rank_slot *const *slots, int count, void (*chore)(void),
                                      rank_threads **created);
/* Runs a task that involves no other rank on every thread. rank_threads_outcome then gives each
 * thread's status. This call itself fails only when the status table raises its alarm. */
MUST_CHECK status rank_threads_run_apart(rank_threads *self, rank_task *task);
status rank_threads_outcome(const rank_threads *self, int index);
/* Runs a task that has collectives in it. An error on one thread raises the alarm, so that the
 * others stop waiting for it. */
MUST_CHECK status rank_threads_run_together(rank_threads *self, rank_task *task);
/* Runs a task of cleaning up, and returns the first error. It runs after an alarm too, but then has
 * only a short time. */
MUST_CHECK status rank_threads_clean_up(rank_threads *self, rank_task *task);

/* Gives the device a fault if this thread was the one that hung, rather than one that waited for
 * it. Later cases then do not wait for that device again. */
void rank_threads_mark_if_hung(const rank_threads *self, int index, device *used);
/* False once a thread was left behind, which may still use all that the threads can reach. */
bool rank_threads_are_intact(const rank_threads *self);
/* Ends the threads. It frees them and returns true unless one was left behind. `self` may be
 * NULL. */
bool rank_threads_destroy(rank_threads *self);
