/* A pool of blocks that lies both in a file and on a device, and the path between the two. One
 * thread, attached to the device, uses it. */
#pragma once

#include "device/device.h"
#include "transfer/disk/queue.h"
#include "transfer/pattern/pattern.h"

/* One block's journey, between a place in the file and a place on the device. */
typedef struct disk_move {
    size_t in_file, on_device;
} disk_move;

typedef struct disk_buffers {
    stream *stream;
    disk_file file;
    bool has_file;
    size_t blocks;
    size_t stride; /* a block, padded to the file's alignment */
    void *allocation;
    char *memory; /* the device's blocks, aligned, within `allocation` */

    disk_queue *queue; /* the pool closes it */
    char *bounce;      /* pinned blocks that a GPU's data passes through, or NULL */
    size_t bounce_blocks;
    disk_request *requests; /* one for each block */
} disk_buffers;

/* Claims the memory and the disk space, and writes nothing if either is short. `self` starts
 * zeroed, and is closed even after an error. */
MUST_CHECK status disk_buffers_open(disk_buffers *self, stream *queue, const char *folder,
                                    size_t blocks, size_t block_bytes);
MUST_CHECK status disk_buffers_add_bounce(disk_buffers *self, size_t blocks);
MUST_CHECK status disk_buffers_close_queue(disk_buffers *self);
MUST_CHECK status disk_buffers_close(disk_buffers *self);

/* Returns when the blocks are on the device, or durable in the file. No two moves share a place. */
MUST_CHECK status disk_buffers_move(disk_buffers *self, bool write, const disk_move *moves,
                                    size_t count);

/* These two use plain blocking calls, so that they do not depend on the path that they check. */
MUST_CHECK status disk_buffers_fill_file(disk_buffers *self, pattern data);
/* Whether the file's block holds what `data` put in the device's. */
MUST_CHECK status disk_buffers_check_file(disk_buffers *self, pattern data, disk_move move);

MUST_CHECK status disk_buffers_fill_device(disk_buffers *self, pattern data);
/* Whether the device's block holds what `data` put in the file's. */
MUST_CHECK status disk_buffers_check_device(disk_buffers *self, pattern data, disk_move move);
