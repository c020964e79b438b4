/* A pool of blocks that lies both in a file and on a device, with the queue that moves blocks
 * between the two. Only one thread uses a pool, and it must be attached to the device. */
#pragma once

#include "device/device.h"
#include "transfer/disk/queue.h"
#include "transfer/pattern/pattern.h"

/* A move transfers one block. These are the block's index in the file and its index on the
 * device. */
typedef struct disk_move {
    size_t in_file, on_device;
} disk_move;

typedef struct disk_buffers {
    stream *stream;
    disk_file file;
    bool has_file;
    size_t blocks;
    size_t stride; /* the size of a block, padded to the file's alignment */
    void *allocation;
    char *memory; /* the device's blocks, aligned, within `allocation` */

    disk_queue *queue; /* the pool owns it */
    char *bounce;      /* pinned blocks that a GPU's data passes through, or NULL */
    size_t bounce_blocks;
    disk_request *requests; /* one for each block */
} disk_buffers;

/* Allocates the memory and reserves the disk space. It writes nothing if either is lacking. `self`
 * must start zeroed, and must be closed even after an error. */
MUST_CHECK status disk_buffers_open(disk_buffers *self, stream *queue, const char *folder,
                                    size_t blocks, size_t block_bytes);
MUST_CHECK status disk_buffers_add_bounce(disk_buffers *self, size_t blocks);
MUST_CHECK status disk_buffers_close_queue(disk_buffers *self);
MUST_CHECK status disk_buffers_close(disk_buffers *self);

/* Returns when the blocks are on the device, or durable in the file. No two moves may use the same
 * block. */
MUST_CHECK status disk_buffers_move(disk_buffers *self, bool write, const disk_move *moves,
                                    size_t count);

/* The next two functions use plain blocking calls, so that they do not depend on the I/O path that
 * is being checked. */
MUST_CHECK status disk_buffers_fill_file(disk_buffers *self, pattern data);
/* Checks a write: the file's block must hold the part of `data` that the device's block was filled
 * with. */
MUST_CHECK status disk_buffers_check_file(disk_buffers *self, pattern data, disk_move move);

MUST_CHECK status disk_buffers_fill_device(disk_buffers *self, pattern data);
/* Checks a read: the device's block must hold the part of `data` that the file's block was filled
 * with. */
MUST_CHECK status disk_buffers_check_device(disk_buffers *self, pattern data, disk_move move);
