/* Chooses how a pool's blocks travel, and says in the result which way they really went. */
#pragma once

#include "record/result.h"
#include "transfer/disk/buffers.h"

#define DISK_PATH_NAMES "gds,uring,posix"

/* Gives the pool its queue, and its bounce blocks if it needs them. `asked` is one of
 * DISK_PATH_NAMES, or NULL for the first of them that works. The file has been written; the
 * device's blocks may be overwritten. */
MUST_CHECK status disk_path_open(disk_buffers *buffers, const char *asked, size_t bounce_blocks,
                                 result *described);
/* After the transfers: puts the route that direct storage took, if it was used, in the result. */
MUST_CHECK status disk_path_confirm(disk_buffers *buffers, result *described);
