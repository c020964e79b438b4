/* Timed and verified collectives among ranks. A `traffic` holds the ranks of this process, with
 * their threads, their buffers and their communicator, and serves any number of operations.
 *
 * Every process of the job makes the same calls in the same order, from a worker. That need not be
 * the same worker each time. A failure either is returned by every process, or raises the alarm of
 * the status table. The ranks at fault are listed in `details.blamed` of the result `notes`. */
#pragma once

#include "fabric/collective/operation.h"
#include "fabric/job/placement.h"
#include "fabric/job/rank_status.h"
#include "fabric/traffic/payload.h"
#include "record/result.h"

typedef struct traffic traffic;

/* The ranks of the job that communicate with this process's, in rising order and including its own.
 * All the members give the same list, and a process that has no partner lists only itself. A zeroed
 * group is the whole job, which is the only choice without a launcher. */
typedef struct traffic_group {
    const int *members;
    int size;
} traffic_group;

/* What one rank saw in a round. Its ranks are those of the job. */
typedef struct traffic_report {
    int rank;
    double seconds; /* for all the round's operations, by its device's clock; NaN if it sat out */
    bool is_wrong;
    int sender;      /* whose data was wrong, or SENDER_UNKNOWN or SENDER_SEVERAL */
    char fault[160]; /* how much was wrong */
} traffic_report;

/* Starts the ranks and connects them. `placed` must outlive the traffic. Close what is opened even
 * if this fails. */
MUST_CHECK status traffic_open(const placement *placed, traffic_group group, uint64_t seed,
                               result *notes, traffic **opened);
/* Makes the buffers for one operation, in place of any earlier ones. `bytes` is rounded as
 * operation_size does. It gives STATUS_TOO_LARGE, before allocating, if they do not fit on some
 * rank. Each operation of a round has buffers of its own, so that all can be verified.
 * `most_repeats` is how many there are, and is the same in every process. */
MUST_CHECK status traffic_prepare(traffic *self, collective_op op, size_t bytes, result *notes,
                                  size_t *most_repeats);
/* One round: writes new data, starts the ranks together, times `repeats` operations and checks
 * every output. Wrong data is no failure of this call, and shows in the reports.
 *
 * `partners` is for OP_SEND_RECEIVE. It gives each rank of the job the rank of its group with which
 * it exchanges data in both directions, or NOBODY. If it is NULL, each rank sends to the next of
 * its group and receives from the one before. NCCL connects two ranks when they first exchange
 * data, so the first round of an operation or a pairing should be a warm-up. */
MUST_CHECK status traffic_run(traffic *self, size_t repeats, const int *partners, result *notes);
/* Records in a result which transports have carried the rounds since traffic_prepare, and warns of
 * sockets on a host that has RDMA. NCCL's are known only after
 * collective_listen_for_transports, and include all that it has connected so far. */
MUST_CHECK status traffic_note_transport(const traffic *self, result *into);

/* These are about the ranks of this process, and involve no other process. */
int traffic_own_ranks(const traffic *self);
const traffic_report *traffic_report_of(const traffic *self, int index); /* of the newest round */
rank_status *traffic_statuses(const traffic *self);
/* Writes the engine, the library and the library's details into a result. */
void traffic_describe(const traffic *self, result *into);

/* Frees everything, unless a thread was left behind. `self` may be NULL. */
MUST_CHECK status traffic_close(traffic *self);
