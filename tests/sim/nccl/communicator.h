/* What the files of NCCL's stand-in share. */
#pragma once

#include "core/queue.h"
#include "nccl/room.h"

enum { MAX_WAITING = 256 };

typedef enum kind { ALL_REDUCE, ALL_GATHER, REDUCE_SCATTER, SEND, RECEIVE } kind;

/* A collective, a send or a receive that has been asked for. `count` is as the caller gave it. */
typedef struct collective {
    task header;
    struct ncclComm *communicator;
    queue *queue;
    kind kind;
    const char *call;
    uint64_t from, to, count;
    ncclDataType_t type;
    ncclRedOp_t reduction;
    int peer;
    bool arrived;
} collective;

/* It is never freed, since tasks may outlast an abort. */
struct ncclComm {
    object header;
    ncclUniqueId id;
    room *room; /* NULL once it is closed */
    int rank, ranks;
    bool blocking, ready, polled;
    bool connected[MAX_RANKS];
    ncclResult_t error;
    /* Without blocking, a call takes effect only when the caller polls. */
    collective waiting[MAX_WAITING];
    int waiting_count;
    mark *last; /* follows its last collective */
    long finished;
    double last_end;
    void *stale; /* an old output, for the fault of that name */
    size_t stale_bytes;
};

/* ncclInProgress until every rank has joined. */
ncclResult_t communicator_start(ncclComm_t self);
/* Waits for that if the communicator blocks. */
ncclResult_t communicator_await_start(ncclComm_t self);

/* False outside a group; else ncclGroupEnd finishes the start. */
bool group_defer_start(ncclComm_t self);
bool group_is_open(void);

/* Puts the communicator's waiting operations in their queues. */
void communicator_flush(ncclComm_t self);
