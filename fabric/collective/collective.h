/* Collectives over a buffer, by a GPU vendor's library, by MPI, or among the threads of this
 * process. They know nothing of the work that fills the buffer. */
#pragma once

#include "device/device.h"
#include "fabric/collective/operation.h"
#include "fabric/job/rank_threads.h"
#include "record/result.h"

typedef struct collective_ops collective_ops;

/* Elements in the memory of a rank's device. `data` is never NULL. */
typedef struct collective_buffer {
    void *data;
    size_t count;
    dtype type; /* the additions are in this type too */
} collective_buffer;

/* What the ranks of this process share. Each implementation's own struct starts with it. */
typedef struct communicator {
    const collective_ops *ops;
    rank_status *statuses;
    int size;
    bool overlapped;   /* a collective runs beside the work that is queued after it */
    char library[128]; /* `create` names it, as in "NCCL 2.28.9" */
    /* Its ranks, as the job numbers them and in rising order; NULL if it has the whole job. Only a
     * job of several processes can be divided, and each of them is then in one communicator. */
    const int *members;
} communicator;

/* Returns the communicator's number for a rank of the job, or NOBODY. */
static inline int communicator_rank(const communicator *self, int job_rank) {
    if (!self->members)
        return job_rank;
    for (int rank = 0; rank < self->size; rank++)
        if (self->members[rank] == job_rank)
            return rank;
    return NOBODY;
}

/* One rank's end of a communicator. Only that rank's thread uses it. */
typedef struct endpoint {
    communicator *shared;
    const rank_slot *slot;
    stream *stream;        /* on which the work that fills the buffers is queued */
    const char *work_step; /* names that work, in the message about a rank that hangs in it */
} endpoint;

/* The times of the newest iteration, by the device's clock. */
typedef struct iteration_times {
    double work;      /* from its start until its last buffer was ready */
    double remainder; /* from then until its last collective ended: a wait, then communication */
} iteration_times;

/* What this process has seen since a point in time, for a library that does not name its
 * transports. */
typedef struct transport_evidence {
    int hosts;          /* in the job */
    double least_bytes; /* Each rank has received at least this much from others. */
    double tcp_bytes;   /* received by TCP, or NaN */
} transport_evidence;

/* An iteration is `begin`, one or more collectives, and `end`. Several may be queued before a
 * `wait`. */
struct collective_ops {
    const char *name;
    int copies_of_input;     /* The library may allocate this many while it sums. */
    size_t most_block_bytes; /* of a buffer that has a block for each rank; 0 for no limit */
    /* The name of its transport through sockets, or NULL, and how to make it use RDMA instead. */
    const char *sockets, *sockets_remedy;
    /* Adds the names of the transports that this process has used to a list, as far as they are
     * known. */
    void (*list_transports)(const transport_evidence *seen, json_t *names);
    /* Every process calls this on its case's thread, and all get the same outcome. It copies `form`
     * and adds the library's details to `notes`. The caller frees what it creates. */
    status (*create)(const communicator *form, result *notes, communicator **created);

    /* This involves no other rank. The endpoint must be closed whatever it returns. */
    status (*open)(const endpoint *form, endpoint **opened);
    status (*connect)(endpoint *self);
    status (*begin)(endpoint *self);
    /* Sums the ranks' buffers in place, after the work that is on the stream so far. A type that
     * the implementation cannot add is an error. */
    status (*all_reduce)(endpoint *self, collective_buffer buffer);
    /* Makes all later work on the stream follow this iteration's collectives. */
    status (*end)(endpoint *self);
    status (*wait)(endpoint *self, iteration_times *newest);
    /* Runs `meeting` untimed, so that the ranks start together, and then times `batch` by the
     * device's clock. It returns when both have ended. Every rank of the communicator calls it,
     * even one that sits out. It is not for a communicator whose collectives are overlapped. */
    status (*time)(endpoint *self, const collective_batch *meeting, const collective_batch *batch,
                   double *seconds);
    /* After an alarm, this gives up the collectives that are under way. */
    status (*close)(endpoint *self);
};

extern const collective_ops threads_collective, mpi_collective;

/* The implementation that reaches this device's memory on all the ranks of the job. */
const collective_ops *collective_for(const device *target);
const optional_library *collective_library(vendor_id owner);
/* Makes the libraries reveal their transports. Call it before any other thread has started. */
void collective_listen_for_transports(void);
/* That takes over their logs, so this prints the new lines that the user has asked to see. */
void collective_pass_on_logs(void);

#define STEP_REDUCING (operation_facts_of(OP_ALL_REDUCE)->step)
/* A collective that is slower than this counts as hung. */
#define SLOWEST_BYTES_PER_SECOND 5e6
/* The time that NCCL is allowed for starting, and for connecting on first use. */
#define CONNECT_SECONDS_PER_RANK 0.1
