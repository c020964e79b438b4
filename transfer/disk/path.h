/* Chooses the I/O path for a pool's blocks, and records in the result which path they really
 * took. */
#pragma once

#include "record/result.h"
#include "transfer/disk/buffers.h"

#define DISK_PATH_NAMES "gds,uring,posix"

/* Gives the pool its queue, and bounce blocks if it needs them. `asked` is one of DISK_PATH_NAMES,
 * or NULL for the first of them that works. The file must have been written already. This may
 * overwrite the device's blocks. */
MUST_CHECK status disk_path_open(disk_buffers *buffers, const char *asked, size_t bounce_blocks,
                                 result *described);
/* If direct storage was used, this records in the result which route it took. Call it after the
 * transfers. */
MUST_CHECK status disk_path_confirm(disk_buffers *buffers, result *described);
