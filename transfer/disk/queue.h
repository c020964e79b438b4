/* A queue keeps many transfers between a file and memory in flight. Only one thread uses a queue.
 * The file and the memory must outlive it. */
#pragma once

#include "transfer/disk/file.h"

#include <sys/types.h>

/* A request transfers one block. The submitter owns it, and must keep it at the same address until
 * it has been awaited or the queue is closed. */
typedef struct disk_request {
    bool write;
    uint64_t offset; /* in the file */
    char *memory;
    size_t bytes;

    /* Only the queue uses the remaining members. */
    size_t issued, finished;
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

/* Opens a queue that uses io_uring. All requests must lie within `memory`. Returns
 * STATUS_UNSUPPORTED where io_uring is forbidden or too old. */
MUST_CHECK status disk_uring_open(const disk_file *file, void *memory, size_t bytes,
                                  disk_queue **opened);

/* The rest of this file is for implementations of a queue. */

#define DISK_PIECE_BYTES ((size_t)4 << 20) /* the largest piece that the queues issue */

/* A piece is the part of a request that one read or write call moves. */
typedef struct disk_piece {
    disk_request *request;
    size_t start, bytes, done;
} disk_piece;

/* The backlog lists the requests that still have pieces to issue, oldest first. It starts
 * zeroed. */
typedef struct disk_backlog {
    disk_request *first, *last;
} disk_backlog;

void disk_backlog_add(disk_backlog *self, disk_request *request);
/* Takes the next piece, of at most `most` bytes. Returns false if there is none. */
bool disk_backlog_take(disk_backlog *self, size_t most, disk_piece *piece);

/* These return where the unfinished part of the piece starts, in memory and in the file. */
char *disk_piece_memory(const disk_piece *self);
off_t disk_piece_offset(const disk_piece *self);
/* Records the result of a read or write call. `moved` is a count of bytes, or a negated errno.
 * After a short transfer or an interruption, `done` is less than `bytes`, and the caller continues
 * from there. */
MUST_CHECK status disk_piece_advance(disk_piece *self, ssize_t moved, size_t alignment);
