/* A way to keep many transfers between a file and memory in flight. One thread uses a queue. The
 * file and the memory must outlive it. */
#pragma once

#include "transfer/disk/file.h"

#include <sys/types.h>

/* One block's transfer. The submitter owns it, and keeps it in place until it was awaited or the
 * queue is closed. */
typedef struct disk_request {
    bool write;
    uint64_t offset; /* in the file */
    char *memory;
    size_t bytes;

    size_t issued, finished; /* the queue's, as is `next` */
    struct disk_request *next;
} disk_request;

typedef struct disk_queue disk_queue;

/* After an error, a queue can only be closed. */
struct disk_queue {
    /* Starts the transfer, and does not wait. */
    status (*submit)(disk_queue *self, disk_request *request);
    status (*await)(disk_queue *self, const disk_request *request);
    /* Waits for what is in flight, and frees the queue. */
    status (*close)(disk_queue *self);
};

/* Requests lie within `memory`. STATUS_UNSUPPORTED where io_uring is forbidden or too old. */
MUST_CHECK status disk_uring_open(const disk_file *file, void *memory, size_t bytes,
                                  disk_queue **opened);

/* The rest is for those who implement a queue. */

#define DISK_PIECE_BYTES ((size_t)4 << 20) /* the largest piece that the queues issue */

/* The part of a request that one call moves. */
typedef struct disk_piece {
    disk_request *request;
    size_t start, bytes, done;
} disk_piece;

/* Requests with parts still to be issued, oldest first. Starts zeroed. */
typedef struct disk_backlog {
    disk_request *first, *last;
} disk_backlog;

void disk_backlog_add(disk_backlog *self, disk_request *request);
/* The next piece, of at most `most` bytes; false if there is none. */
bool disk_backlog_take(disk_backlog *self, size_t most, disk_piece *piece);

/* Where the rest of the piece lies. */
char *disk_piece_memory(const disk_piece *self);
off_t disk_piece_offset(const disk_piece *self);
/* Accounts for a call that gave `moved`: bytes, or a negated errno. After a short transfer or an
 * interruption, `done` is below `bytes` and the caller goes on from there. */
MUST_CHECK status disk_piece_advance(disk_piece *self, ssize_t moved, size_t alignment);
