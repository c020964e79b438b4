/* An all-reduce that sums in place: by a GPU vendor's library, by MPI, or among the threads of this
 * process. */
#pragma once

#include "device/device.h"
#include "fabric/job/rank_threads.h"
#include "record/result.h"

typedef struct collective_ops collective_ops;

/* What the shards of this process share. Each kind's own struct starts with it. */
typedef struct collective {
    const collective_ops *ops;
    rank_status *statuses;
    int size;        /* ranks in the whole job */
    dtype type;      /* of the elements, and of the additions */
    bool overlapped; /* sums run beside the products that follow them */
} collective;

/* One shard's end, used by its thread alone. Each kind's own struct starts with it. */
typedef struct endpoint {
    collective *shared;
    const rank_slot *slot;
    stream *stream; /* on which its products are queued */
} endpoint;

/* The newest iteration, by the device's clock. */
typedef struct iteration_times {
    double compute;   /* from its start to the end of its last product */
    double remainder; /* from there to the end of its last sum: waiting, then communication */
} iteration_times;

/* An iteration is begin, then a product and a sum for each panel, then end. */
struct collective_ops {
    const char *name;
    /* On the case's thread, in every process, with the same outcome in all. It describes itself in
     * `notes`. The caller frees what it creates. */
    status (*create)(const collective *form, result *notes, collective **created);

    /* Involves no other rank. Close it whatever this returns. */
    status (*open)(const endpoint *form, endpoint **opened);
    status (*connect)(endpoint *self);
    status (*begin)(endpoint *self);
    status (*sum)(endpoint *self, void *data, size_t count); /* of the products queued so far */
    status (*end)(endpoint *self);                           /* later products follow the sums */
    status (*wait)(endpoint *self, iteration_times *newest);
    /* After an alarm, it gives up what is under way. */
    status (*close)(endpoint *self);
};

extern const collective_ops threads_collective, mpi_collective;

/* The one that sums this device's memory among the ranks of the job. */
const collective_ops *collective_for(const device *target);
const optional_library *collective_library(vendor_id owner);

#define STEP_MULTIPLYING "multiplying"
#define STEP_REDUCING "in the all-reduce"
