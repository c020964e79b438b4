/* A queue whose threads each make one blocking call at a time. */
#pragma once

#include "transfer/disk/queue.h"

typedef struct disk_calls {
    /* Each thread calls this once when it starts. It may be NULL. */
    status (*enter)(void *context);
    /* Makes one call to move the rest of the piece, and passes the result to disk_piece_advance. */
    status (*move)(void *context, disk_piece *piece);
    void *context;
} disk_calls;

MUST_CHECK status disk_threads_open(disk_calls calls, disk_queue **opened);
/* Opens such a queue that calls pread and pwrite. */
MUST_CHECK status disk_posix_open(disk_file *file, disk_queue **opened);
/* Does a whole request on the calling thread, with pread or pwrite. */
MUST_CHECK status disk_posix_transfer(disk_file *file, disk_request request);
